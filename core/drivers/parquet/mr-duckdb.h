/* The part of DuckDB's C interface that Parquet needs. A call that gives an int fails unless 0. */
#pragma once

#include "base/mr-error.h"

/* duckdb_result, which is only passed on. */
typedef struct
{
  guint64 counts[3];
  gpointer pointers[3];
} MrDuckResult;

/* duckdb_string_t: a text of up to 12 bytes lies where @start and @pointer do. */
typedef struct
{
  guint32 length;
  char start[4];
  const char *pointer;
} MrDuckText;

#define MR_DUCK_SHORT_TEXT 12

#define MR_DUCK_CALLS(X)                                                                           \
  X (int, create_config, (gpointer *) )                                                            \
  X (int, set_config, (gpointer, const char *, const char *) )                                     \
  X (void, destroy_config, (gpointer *) )                                                          \
  X (int, open_ext, (const char *, gpointer *, gpointer, char **) )                                \
  X (void, close, (gpointer *) )                                                                   \
  X (int, connect, (gpointer, gpointer *) )                                                        \
  X (void, disconnect, (gpointer *) )                                                              \
  X (void, free, (gpointer))                                                                       \
  X (int, prepare, (gpointer, const char *, gpointer *) )                                          \
  X (const char *, prepare_error, (gpointer))                                                      \
  X (void, destroy_prepare, (gpointer *) )                                                         \
  X (int, execute_prepared, (gpointer, MrDuckResult *) )                                           \
  X (int, execute_prepared_streaming, (gpointer, MrDuckResult *) )                                 \
  X (const char *, result_error, (MrDuckResult *) )                                                \
  X (void, destroy_result, (MrDuckResult *) )                                                      \
  X (gpointer, stream_fetch_chunk, (MrDuckResult))                                                 \
  X (void, destroy_data_chunk, (gpointer *) )                                                      \
  X (guint64, data_chunk_get_size, (gpointer))                                                     \
  X (gpointer, data_chunk_get_vector, (gpointer, guint64))                                         \
  X (const MrDuckText *, vector_get_data, (gpointer))                                              \
  X (const guint64 *, vector_get_validity, (gpointer))                                             \
  X (int, appender_create, (gpointer, const char *, const char *, gpointer *) )                    \
  X (int, append_varchar_length, (gpointer, const char *, guint64))                                \
  X (int, append_null, (gpointer))                                                                 \
  X (int, appender_end_row, (gpointer))                                                            \
  X (int, appender_flush, (gpointer))                                                              \
  X (const char *, appender_error, (gpointer))                                                     \
  X (int, appender_destroy, (gpointer *) )

typedef struct
{
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define MR_DUCK_MEMBER(type, name, arguments) type (*name) arguments;
  MR_DUCK_CALLS (MR_DUCK_MEMBER)
} MrDuckCalls;

/* A database of its own, with one statement at a time. It starts zeroed. */
typedef struct
{
  const MrDuckCalls *calls;
  gpointer database, connection, statement;
  MrDuckResult result;
} MrDuck;

/* @path is a new scratch file, or NULL for memory. */
gboolean mr_duck_open (MrDuck *self, const char *path, GError **error);
void mr_duck_clear (MrDuck *self);
/* With @streams, the rows of @sql can then be fetched from @result. */
gboolean mr_duck_run (MrDuck *self, const char *sql, gboolean streams, GError **error);
/* Fails with the first line of DuckDB's @message, which may be NULL. */
gboolean mr_duck_fail (const char *message, GError **error);
