/* The row that an action is called with: named and typed values, in a GVariant that can be stored.
 * Each call that returns one gives (transfer full). */
#pragma once

#include "base/mr-batch.h"
#include "base/mr-error.h"

/* For each cell: its name, its MrKind, and its text. */
#define MR_ROW_TYPE "a(syms)"

/* @values has one for each of @fields (MrField), as a row of a grid does. */
GVariant *mr_row_new (const GArray *fields, const MrValue *values);
/* A row of texts. */
GVariant *mr_row_from_pairs (const char *const *names, const char *const *texts);
/* The cells in @names, a list of COLUMN or NAME=COLUMN. With NULL, all of them. */
GVariant *mr_row_pick (GVariant *self, const char *names, GError **error);

/* It borrows from its row. */
typedef struct
{
  const char *name;
  guint8 kind;
  const char *text; /* NULL for NULL */
} MrRowCell;

/* Returns: FALSE past the last. */
gboolean mr_row_get (GVariant *self, gsize index, MrRowCell *out_cell);
/* Finds @name in any letter case. */
gboolean mr_row_find (GVariant *self, const char *name, MrRowCell *out_cell, GError **error);

/* Numbers keep all their digits. */
void mr_row_cell_append_json (const MrRowCell *self, GString *out);
void mr_row_append_json (GVariant *self, GString *out);
/* Returns: (transfer full): "a = 1, b = x", on one line and shortened. */
char *mr_row_describe (GVariant *self);
