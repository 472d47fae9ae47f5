/* Rows as the text of a reply. */
#pragma once

#include "run/service/mr-service-query.h"

typedef enum
{
  MR_REPLY_JSON,
  MR_REPLY_XML,
  MR_REPLY_CSV,
  MR_N_REPLY_FORMATS,
} MrReplyFormat;

/* "json", as at the end of a path. */
const char *mr_reply_format_get_name (MrReplyFormat format);
const char *mr_reply_format_get_type (MrReplyFormat format);

typedef struct _MrReplyWriter MrReplyWriter;

/* Appends to @out, starting with the head. @as_of (nullable) is the time of data that is stale. */
MrReplyWriter *mr_reply_writer_new (MrReplyFormat format, const MrServiceQuery *query,
                                    const char *as_of, GString *out);
/* The same for any rows, whose columns have @names, up to a NULL. */
MrReplyWriter *mr_reply_writer_new_for_names (MrReplyFormat format, const char *const *names,
                                              gboolean spreadsheet, const char *as_of,
                                              GString *out);
void mr_reply_writer_free (MrReplyWriter *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrReplyWriter, mr_reply_writer_free)

void mr_reply_writer_add_row (MrReplyWriter *self, const MrValue *row);
/* @next (nullable) is the URL of the rows that follow. */
void mr_reply_writer_end (MrReplyWriter *self, const char *next);
/* Ends it so that it does not parse. */
void mr_reply_writer_break_off (MrReplyWriter *self, const char *why);
