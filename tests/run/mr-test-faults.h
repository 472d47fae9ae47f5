/* Drivers that work as the real ones do, except that one chosen call fails. */
#pragma once

#include <glib.h>

/* Wraps the drivers, their readers and their writers, so that call @n, from 1, fails. */
void mr_test_faults_start (int n);
/* Returns: (nullable): the name of the call that failed, or NULL if there were fewer. */
const char *mr_test_faults_stop (void);
