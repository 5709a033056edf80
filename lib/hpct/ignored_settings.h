/* The settings of HPCT and IBM's mpitrace that have no effect here. docs/migration.md says why. */
#pragma once

/* Tells the user of each one that is set. */
void settings_name_ignored(void);
