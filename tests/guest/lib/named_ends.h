/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The ends of a program whose cases share them with a library.
 */
#ifndef TESTS_NAMED_ENDS_H
#define TESTS_NAMED_ENDS_H

#include "ends.h"

extern struct end a, b, c, d;

#endif
