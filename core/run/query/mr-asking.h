/* A statement as it is typed into an editor, and all that can be done with it there. */
#pragma once

#include "edit/mr-edit.h"
#include "run/query/mr-query-engine.h"
#include "run/service/mr-service-format.h"
#include "sql/mr-change.h"

/* An answer keeps rows until it has reached one of these. */
#define MR_ANSWER_MAX_ROWS 10000
#define MR_ANSWER_MAX_VALUES 200000
#define MR_ANSWER_MAX_BYTES (32 << 20)

typedef struct
{
  MrProject *project;
  MrRunOptions options; /* borrows what it points to. Usage is recorded beside its history. */
  char *sql;
  GPtrArray *settings; /* as for mr_query_arguments_parse() */
  gint64 max_age;      /* as in MrQueryRequest */
  gboolean live;       /* no aggregate or cached result may answer */
  char *cluster;       /* (nullable): as in MrQueryOptions */
} MrAsking;

MrAsking *mr_asking_new (const MrProject *project, const MrRunOptions *options, const char *sql);
/* @value may be NULL. */
void mr_asking_bind (MrAsking *self, const char *parameter, const char *value);
MrAsking *mr_asking_ref (MrAsking *self);
void mr_asking_unref (MrAsking *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrAsking, mr_asking_unref)

/* These two do no I/O. */

gboolean mr_asking_check (const MrAsking *self, GError **error);
/* Draws the SELECT as the new mapping @name. Each parameter becomes a new variable, which starts
 * with its value. */
gboolean mr_asking_save (const MrAsking *self, MrEdit *edit, const char *name, const char *into,
                         MrStrategy strategy, GError **error);

typedef enum
{
  MR_ASK_FIRST_ROWS, /* the query is stopped once the answer is full */
  MR_ASK_COUNT,      /* the rows that do not fit are read and counted */
  MR_ASK_PLAN,       /* nothing is run */
} MrAskDepth;

typedef struct
{
  MrRows *rows;     /* (nullable): a plan has none */
  gint64 n_rows;    /* of the whole result; negative if that was not read */
  gint64 duration;  /* microseconds */
  char *age;        /* (nullable): a sentence, if the rows are not current */
  char *source;     /* (nullable): what answered in place of the sources */
  GPtrArray *notes; /* sentences on the choices that were made */
  GArray *parts;    /* MrQueryPart */
  GStringChunk *strings;
} MrQueryAnswer;

void mr_query_answer_free (MrQueryAnswer *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrQueryAnswer, mr_query_answer_free)

/* The others block. */

/* A query that fails gives no rows at all. */
MrQueryAnswer *mr_asking_answer (const MrAsking *self, MrAskDepth depth, GCancellable *cancellable,
                                 GError **error);
/* Writes all rows to @path, which is untouched unless they are whole. @spreadsheet is for CSV, as
 * in a data service. Returns: an answer without rows. */
MrQueryAnswer *mr_asking_export (const MrAsking *self, const char *path, MrReplyFormat format,
                                 gboolean spreadsheet, GCancellable *cancellable, GError **error);

typedef struct
{
  MrChangeKind kind;
  const char *table; /* in the project of the asking */
  gint64 n_rows;
} MrChangeTally;

/* Passes an INSERT, UPDATE or DELETE through. Returns: (transfer full): for g_free(). */
MrChangeTally *mr_asking_write (const MrAsking *self, gboolean dry_run, GCancellable *cancellable,
                                GError **error);
