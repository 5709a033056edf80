/* The other end of symbols.h. */
#ifndef MPITRACE_SYMBOLS_SERVER_H
#define MPITRACE_SYMBOLS_SERVER_H

#include "base/error.h"

/* Answers the one question on this socket. Returns false with the cause in *error. */
bool serve(int socket, struct error *error);

#endif
