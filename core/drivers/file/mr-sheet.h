/* One file as named columns of untyped cells, whatever its format. */
#pragma once

#include "drivers/file/mr-file-options.h"

#define MR_SHEET_MAX_COLUMNS 2000

typedef struct
{
  const char *text;
  guint32 length;
  gboolean quoted; /* the file marks it as text, so it is not NULL even if it is empty */
  gboolean typed;  /* the file marks it as a number or date, spelled as a value is in any country */
} MrCell;

/* A format embeds this as its first member. */
typedef struct _MrSheet MrSheet;
struct _MrSheet
{
  /* Gives a cell for each of @names, valid until the next call, or NULL at the end. */
  gboolean (*next) (MrSheet *self, const MrCell **out_cells, GError **error);
  double (*get_progress) (MrSheet *self);
  void (*free) (MrSheet *self);

  char *path;
  GPtrArray *names; /* distinct and never empty */
  GPtrArray *heads; /* the name keys of the header’s own cells, which need be neither */
  GHashTable *indexes;
  const MrType *types; /* (nullable): of each column, where the file declares them */
  guint n_named;  /* the columns from here on have no name in the file, and may be mere padding */
  char separator; /* hints at the decimal mark; 0 if the format has none */
  gint64 line;    /* where the last row starts; at first, the header */
  gint64 notes_line; /* at the end: where text below the table was passed over as notes, or 0 */
  guint n_unsure;    /* how many rows that was, if they could as well be data */
  gboolean titled;   /* text above the header was passed over without the user's word */
  /* After next() has failed on a row of the wrong width: its cells. It can then go on. */
  const MrCell *ragged;
  guint n_ragged;
};

/* Picks the format. @options must outlive the result. */
MrSheet *mr_sheet_open (const char *path, const MrFileOptions *options, GError **error);
void mr_sheet_free (MrSheet *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrSheet, mr_sheet_free)

/* For formats: sets up the shared members, and adds columns. Empty and repeated names are mended.
 */
void mr_sheet_init (MrSheet *self, const char *path);
void mr_sheet_add_column (MrSheet *self, const char *name, gsize length);

/* Returns: the index of the column @name, without regard to case, padding or how accents are
 * composed, or -1. */
int mr_sheet_find_column (const MrSheet *self, const char *name);
/* Returns: (transfer full): the form under which names are equal for mr_sheet_find_column(). */
char *mr_sheet_dup_name_key (const char *name, gsize length);

/* Returns: (transfer full): what to do about a sheet that has @n_unsure rows. */
char *mr_sheet_explain_notes (const MrSheet *self, const MrFileOptions *options);

/* Puts the file and the line before the message of @error. Returns: FALSE. */
gboolean mr_prefix_line (GError **error, const char *path, gint64 line);

static inline gboolean
mr_cell_is_null (const MrCell *self, const MrFileOptions *options)
{
  return !self->quoted
         && (self->length == 0
             || (self->length == options->null_length
                 && memcmp (self->text, options->null, self->length) == 0));
}

/* Whether a trimmed cell is NULL in a column that is not text, where quotes mean nothing. */
static inline gboolean
mr_cell_is_missing (MrCell self, const MrFileOptions *options)
{
  self.quoted = FALSE;
  return mr_cell_is_null (&self, options);
}

static inline MrCell
mr_cell_trim (MrCell self)
{
  while (self.length > 0 && (*self.text == ' ' || *self.text == '\t'))
    {
      self.text++;
      self.length--;
    }
  while (self.length > 0
         && (self.text[self.length - 1] == ' ' || self.text[self.length - 1] == '\t'))
    self.length--;
  return self;
}

/* Returns: (transfer full): the cell for a message, shortened and in quotes. */
char *mr_cell_describe (MrCell self);
/* Whether it is UTF-8, in which NUL is a character like any other. */
gboolean mr_cell_is_valid (MrCell self);
