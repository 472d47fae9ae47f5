/* The sample table on a server, and expressions evaluated over it through the server's dialect. */
#pragma once

#include "sample-table.h"

typedef struct _SampleServer SampleServer;

/* The columns are unlike the working form wherever the dialect promises to cope with that. */
SampleServer *sample_server_open_postgresql (const char *url);
SampleServer *sample_server_open_mariadb (int port);
void sample_server_free (SampleServer *self);

void sample_server_set_zone (SampleServer *self, const char *name);
/* Returns: (transfer full): @expr in the server's dialect, with its parameters filled in. */
char *sample_server_print (SampleServer *self, MrExpr *expr);
/* Returns: (transfer full): the text of the first column in each row. An error is MR_ERROR_MISFIT
 * if it is about a value. */
GPtrArray *sample_server_query (SampleServer *self, const char *sql, GError **error);
/* Returns: (transfer full) (nullable): how the result differs from the MrValue @expected, which are
 * NULL for an error. Nothing differs where the dialect does not support @expr. */
char *sample_server_compare (SampleServer *self, MrExpr *expr, const GPtrArray *expected);
