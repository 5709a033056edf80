/* The settings of HPCT and IBM's mpitrace that have no effect here. docs/migration.md says why. */
#ifndef MPITRACE_HPCT_IGNORED_SETTINGS_H
#define MPITRACE_HPCT_IGNORED_SETTINGS_H

/* Tells the user of each one that is set. */
void settings_name_ignored(void);

#endif
