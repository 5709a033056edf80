/* Finds the other parts of this installation, which may have been moved as a whole. */
#pragma once

/* Absolute paths, which the caller frees; where a part is missing, the path it was built for. */
char *installed_program(const char *name);
char *installed_library(const char *name);
