/* Rows in bulk: a batch of typed values, and the streams that carry batches. */
#pragma once

#include "base/mr-value.h"

typedef struct _MrArena MrArena;

typedef struct
{
  guint n_columns;
  guint n_rows;
  guint capacity;  /* rows */
  MrValue *values; /* row after row */
  MrArena *arena;  /* the text of the values */
} MrBatch;

/* The capacity suits @n_columns, which may be 0. */
MrBatch *mr_batch_new (guint n_columns);
void mr_batch_free (MrBatch *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrBatch, mr_batch_free)

/* Empties the batch and keeps its memory. */
void mr_batch_clear (MrBatch *self);
/* Whether it holds enough rows, or enough text, to be handed on. */
gboolean mr_batch_is_full (const MrBatch *self);
/* Returns: the cells of a new last row, for the caller to fill. The batch grows if it must. */
MrValue *mr_batch_add_row (MrBatch *self);
/* Adds a copy of @row, with its text. */
void mr_batch_copy_row (MrBatch *self, const MrValue *row);
/* Replaces its rows by those of @narrow, which has one column less, with NULL in that last one.
 * Their text changes hands without moving, and stays readable through both. */
void mr_batch_widen (MrBatch *self, MrBatch *narrow);
/* Returns: @size bytes that stay in place until the batch is cleared. */
char *mr_batch_alloc (MrBatch *self, gsize size);
/* Moves the text of @value, if it has any, into the batch. */
void mr_batch_keep (MrBatch *self, MrValue *value);

static inline MrValue *
mr_batch_get_row (const MrBatch *self, guint row)
{
  return self->values + (gsize) row * self->n_columns;
}

/* The name and type of one column of a stream. */
typedef struct
{
  char *name;
  MrType type;
} MrField;

/* Returns: (transfer full): an empty array of MrField, which owns the names. */
GArray *mr_fields_new (void);
void mr_fields_add (GArray *fields, const char *name, MrType type);

/* A source of batches. An implementation embeds this as its first member. */
typedef struct _MrReader MrReader;
struct _MrReader
{
  /* Clears @batch and fills it. A batch of no rows is the end. */
  gboolean (*read) (MrReader *self, MrBatch *batch, GError **error);
  void (*free) (MrReader *self);
  guint n_columns;
  double progress; /* 0 to 1 after each read, or negative where the size is unknown */
};

/* A sink for batches. Freeing one that was not finished abandons what it can. */
typedef struct _MrWriter MrWriter;
struct _MrWriter
{
  gboolean (*write) (MrWriter *self, const MrBatch *batch, GError **error);
  gboolean (*finish) (MrWriter *self, GError **error);
  void (*free) (MrWriter *self);
};

static inline void
mr_reader_free (MrReader *self)
{
  self->free (self);
}

static inline void
mr_writer_free (MrWriter *self)
{
  self->free (self);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrReader, mr_reader_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrWriter, mr_writer_free)

/* Returns: (transfer full): the first @limit rows of @reader (0: all of them), in one batch. */
MrBatch *mr_reader_collect (MrReader *reader, guint limit, GError **error);
