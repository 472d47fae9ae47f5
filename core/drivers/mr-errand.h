/* A call that may hang, such as asking a server that no longer answers to stop a statement. */
#pragma once

#include <glib.h>

/* Calls @func on a thread of its own, and waits two seconds at most. As it may outlast that, it
 * must own @data and free it. Returns: whether it has ended. */
gboolean mr_errand_run (GDestroyNotify func, gpointer data);
