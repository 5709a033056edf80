/* The other end of symbols.h. */
#pragma once

#include "base/error.h"

/* Answers the one question on this socket. Returns false with the cause in *error. */
bool serve(int socket, struct error *error);
