#include "run/rejects/mr-reject-sheet.h"

#include "drivers/file/mr-csv-writer.h"
#include "drivers/mr-reject.h"

#include <yajl/yajl_tree.h>

/* Larger values are shown cut, in one column. */
#define MAX_ORIGINAL_BYTES 65536
#define MAX_SPREAD_COLUMNS 500

/* The columns of mr_rejects_fields_new(). */
enum
{
  ID,
  TARGET,
  RULE,
  REASON,
  ORIGINAL,
  PART,
  LINE,
  COPIES,
  RUN,
  REJECTED_AT,
  N_COLUMNS,
};

G_STATIC_ASSERT (ORIGINAL == MR_REJECTS_ORIGINAL && COPIES == MR_REJECTS_COPIES);

typedef struct
{
  MrBatch *kept;
  GPtrArray *objects; /* yajl_val for each of @kept, or NULL where it is no JSON object */
  GPtrArray *names;   /* of their members, each once */
} Pile;

void
mr_reject_sheet_free (MrRejectSheet *self)
{
  mr_rows_free (self->rows);
  g_array_unref (self->ids);
  g_free (self);
}

static gboolean
keep (const MrValue *row, gpointer data, GError **error)
{
  Pile *self = data;
  g_autofree char *json = mr_value_to_string (&row[ORIGINAL]);
  yajl_val object =
      json != NULL && strlen (json) <= MAX_ORIGINAL_BYTES ? yajl_tree_parse (json, NULL, 0) : NULL;
  MrValue shown[N_COLUMNS];

  if (!YAJL_IS_OBJECT (object) || object->u.object.len > MAX_SPREAD_COLUMNS)
    g_clear_pointer (&object, yajl_tree_free);
  for (gsize i = 0; object != NULL && i < object->u.object.len; i++)
    if (!g_ptr_array_find_with_equal_func (self->names, object->u.object.keys[i], g_str_equal,
                                           NULL))
      g_ptr_array_add (self->names, (char *) object->u.object.keys[i]);
  memcpy (shown, row, sizeof shown);
  shown[ORIGINAL].length = MIN (row[ORIGINAL].length, MAX_ORIGINAL_BYTES);
  if (object != NULL)
    shown[ORIGINAL] = mr_value_text (NULL);
  mr_batch_copy_row (self->kept, shown);
  g_ptr_array_add (self->objects, object);
  return TRUE;
}

static MrValue
get_member (yajl_val object, const char *name)
{
  yajl_val member =
      object != NULL ? yajl_tree_get (object, (const char *[]){ name, NULL }, yajl_t_any) : NULL;

  if (member == NULL || YAJL_IS_NULL (member))
    return mr_value_text (NULL);
  if (YAJL_IS_STRING (member) || YAJL_IS_NUMBER (member))
    return mr_value_text (YAJL_IS_STRING (member) ? member->u.string : member->u.number.r);
  return mr_value_text (YAJL_IS_TRUE (member) ? "true" : YAJL_IS_FALSE (member) ? "false" : "…");
}

static gboolean
says_something (const MrBatch *kept, guint column)
{
  for (guint i = 0; i < kept->n_rows; i++)
    {
      const MrValue *value = &mr_batch_get_row (kept, i)[column];

      if (value->kind != MR_KIND_NULL && (column != COPIES || value->integer > 1))
        return TRUE;
    }
  return FALSE;
}

static MrRejectSheet *
spread (const Pile *pile, const MrDatastore *datastore, gboolean more)
{
  static const guint after[] = { ORIGINAL, REASON, PART, LINE, COPIES, REJECTED_AT };
  g_autoptr (GArray) known = mr_rejects_fields_new ();
  MrRejectSheet *self = g_new0 (MrRejectSheet, 1);
  GArray *fields = mr_fields_new ();
  guint others[G_N_ELEMENTS (after)], n_others = 0;

  mr_fields_add (fields, g_array_index (known, MrField, RULE).name, mr_type_of (MR_KIND_TEXT));
  for (guint i = 0; i < pile->names->len; i++)
    {
      const MrColumn *column = mr_datastore_find_column (datastore, pile->names->pdata[i]);

      mr_fields_add (fields, pile->names->pdata[i],
                     column != NULL ? column->type : mr_type_of (MR_KIND_TEXT));
    }
  for (gsize i = 0; i < G_N_ELEMENTS (after); i++)
    if (says_something (pile->kept, after[i]))
      {
        const MrField *field = &g_array_index (known, MrField, after[i]);

        mr_fields_add (fields, field->name, field->type);
        others[n_others++] = after[i];
      }
  self->rows = g_new (MrRows, 1);
  *self->rows = (MrRows){ fields, mr_batch_new (fields->len), more };
  self->ids = g_array_new (FALSE, FALSE, sizeof (gint64));
  for (guint r = 0; r < pile->kept->n_rows; r++)
    {
      const MrValue *kept = mr_batch_get_row (pile->kept, r);
      g_autofree MrValue *row = g_new (MrValue, fields->len);
      guint n = 0;

      row[n++] = kept[RULE];
      for (guint i = 0; i < pile->names->len; i++)
        row[n++] = get_member (pile->objects->pdata[r], pile->names->pdata[i]);
      for (guint i = 0; i < n_others; i++)
        row[n++] = kept[others[i]];
      mr_batch_copy_row (self->rows->rows, row);
      g_array_append_val (self->ids, kept[ID].integer);
      self->copies += kept[COPIES].integer;
    }
  return self;
}

/* Without a @filter, the table is checked as it stands. */
static MrRejectSheet *
collect (const MrProject *project, const char *name, const MrRejectFilter *filter,
         const MrRunOptions *options, GCancellable *cancellable, GError **error)
{
  const MrDatastore *datastore = mr_project_find (project, MR_OBJECT_DATASTORE, name, error);
  g_autoptr (MrBatch) kept = mr_batch_new (N_COLUMNS);
  g_autoptr (GPtrArray) objects = g_ptr_array_new_with_free_func ((GDestroyNotify) yajl_tree_free);
  g_autoptr (GPtrArray) names = g_ptr_array_new ();
  Pile pile = { kept, objects, names };
  MrRejectTaker taker = { keep, &pile, MR_REJECT_SHEET_ROWS };

  if (datastore == NULL
      || !(filter != NULL
               ? mr_rejects_list (project, name, filter, &taker, options, cancellable, error)
               : mr_rejects_find_in_table (project, name, &taker, options, cancellable, error)))
    return NULL;
  return spread (&pile, datastore, taker.more);
}

MrRejectSheet *
mr_reject_sheet_list (const MrProject *project, const char *datastore, const MrRejectFilter *filter,
                      const MrRunOptions *options, GCancellable *cancellable, GError **error)
{
  return collect (project, datastore, filter, options, cancellable, error);
}

MrRejectSheet *
mr_reject_sheet_find (const MrProject *project, const char *datastore, const MrRunOptions *options,
                      GCancellable *cancellable, GError **error)
{
  return collect (project, datastore, NULL, options, cancellable, error);
}

GStrv
mr_rejects_list_rules (const MrDatastore *datastore)
{
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();

  for (guint i = 0; i < datastore->rules->len; i++)
    g_strv_builder_add (names, mr_rule_get_name (datastore->rules->pdata[i]));
  if (mr_datastore_rejects_bad_rows (datastore))
    g_strv_builder_add_many (names, MR_RULE_TYPE, MR_RULE_NOT_NULL, NULL);
  g_strv_builder_add (names, MR_RULE_UNREADABLE);
  return g_strv_builder_end (names);
}

typedef struct
{
  MrWriter *writer;
  MrBatch *batch;
  gint64 copies;
} Export;

static gboolean
write_reject (const MrValue *row, gpointer data, GError **error)
{
  Export *self = data;

  if (mr_batch_is_full (self->batch))
    {
      if (!self->writer->write (self->writer, self->batch, error))
        return FALSE;
      mr_batch_clear (self->batch);
    }
  mr_batch_copy_row (self->batch, row);
  self->copies += row[COPIES].integer;
  return TRUE;
}

static MrDatastore *
describe_file (void)
{
  g_autoptr (GArray) fields = mr_rejects_fields_new ();
  MrDatastore *file = mr_datastore_new ("export", "rejects");

  mr_properties_set (file->object.properties, "spreadsheet", "true");
  for (guint i = 0; i < fields->len; i++)
    mr_datastore_add_column (file, g_array_index (fields, MrField, i).name,
                             g_array_index (fields, MrField, i).type);
  return file;
}

gint64
mr_rejects_export (const MrProject *project, const char *name, const MrRejectFilter *filter,
                   const char *path, const MrRunOptions *options, GCancellable *cancellable,
                   GError **error)
{
  g_autoptr (MrDatastore) file = describe_file ();
  g_autoptr (MrBatch) batch = mr_batch_new (N_COLUMNS);
  Export export = { .batch = batch };
  MrRejectTaker taker = { write_reject, &export };
  MrFileOptions form;
  MrOutput *output = NULL;
  gboolean done =
      mr_file_options_init (&form, file, error) && (output = mr_output_new (path, error)) != NULL
      && (export.writer = mr_csv_writer_new (output, path, file->columns, &form, error)) != NULL
      && mr_rejects_list (project, name, filter, &taker, options, cancellable, error)
      && export.writer->write (export.writer, batch, error)
      && export.writer->finish (export.writer, error) && mr_output_finish (output, error)
      && mr_output_prepare (output, error) && mr_output_publish (output, error);

  g_clear_pointer (&export.writer, mr_writer_free);
  g_clear_pointer (&output, mr_output_free);
  return done ? export.copies : -1;
}
