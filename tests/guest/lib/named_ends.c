// SPDX-License-Identifier: GPL-2.0-only
#include "named_ends.h"

struct end a, b, c, d;
