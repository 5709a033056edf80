#include "calls/traits.h"
