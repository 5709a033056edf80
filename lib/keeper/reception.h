/* The threads that receive ranks, their memory and signals, and see ranks end. */
#pragma once

#include "keeper/clients.h"

/* Call it before any other thread exists. False with the cause in errno. */
bool reception_start(struct clientele *clientele, int listener);
