/* What the user chose about a file's form: the properties of its datastore, checked. */
#pragma once

#include "base/mr-error.h"
#include "model/mr-datastore.h"

typedef enum
{
  MR_DATE_ORDER_UNKNOWN,
  MR_DATE_ORDER_DMY,
  MR_DATE_ORDER_MDY,
  MR_DATE_ORDER_YMD,
} MrDateOrder;

/* The strings are borrowed from the datastore. */
typedef struct
{
  const MrDatastore *datastore;
  char separator; /* 0: detected */
  char quote;     /* 0: none */
  gboolean header;
  gint64 skip;  /* negative: detected */
  gint64 notes; /* likewise */
  gboolean skips_totals, refuses_total;
  gboolean skips_headers, refuses_header; /* with the latter, only doubtful repeats are refused */
  gboolean spreadsheet;
  const char *encoding; /* (nullable) */
  char decimal;         /* 0: detected */
  const char *null;     /* (nullable) */
  gsize null_length;
  MrDateOrder date_order;
} MrFileOptions;

gboolean mr_file_options_init (MrFileOptions *self, const MrDatastore *datastore, GError **error);

/* Returns: (transfer full): the datastore's name as one word of a shell command. */
char *mr_file_options_dup_shell_name (const MrFileOptions *self);
/* Returns: (transfer full): the command that reads the datastore's columns in again. */
char *mr_file_options_dup_reverse_command (const MrFileOptions *self);
