#include "plan/mr-pool.h"

/* Outer joins and lookups use an input twice, so a long chain of them doubles again and again. */
#define MAX_OBJECTS 5000000

/* Small blocks are cut from chunks, which spares each its record and malloc's. */
#define CHUNK_SIZE 4096
#define LARGEST_CUT (CHUNK_SIZE / 8)

typedef struct
{
  gpointer data;
  GDestroyNotify destroy;
} Kept;

struct _MrShelf
{
  GArray *kept;
  MrShelfMark end;
};

struct _MrPool
{
  MrShelf lasting;
  MrShelf *working; /* that one, unless another is in use */
  gsize n_objects;
  int last_slot;
  GTimeZone *zone;
  const MrProject *project;
  const char *context;
};

static gpointer
shelf_keep (MrShelf *self, gpointer data, GDestroyNotify destroy)
{
  if (data != NULL)
    self->end.n_kept = g_array_append_vals (self->kept, &(Kept){ data, destroy }, 1)->len;
  return data;
}

static gpointer
shelf_cut (MrShelf *self, gsize size, gsize alignment)
{
  size = MAX (size, 1);
  if (size > self->end.room && size > LARGEST_CUT)
    return shelf_keep (self, g_malloc (size), g_free);
  if (size > self->end.room)
    {
      self->end.chunk = shelf_keep (self, g_malloc (CHUNK_SIZE), g_free);
      self->end.room = CHUNK_SIZE;
    }
  self->end.room = (self->end.room - size) / alignment * alignment;
  return self->end.chunk + self->end.room;
}

static void
shelf_release (MrShelf *self, MrShelfMark mark)
{
  for (guint i = self->kept->len; i-- > mark.n_kept;)
    {
      const Kept *kept = &g_array_index (self->kept, Kept, i);

      kept->destroy (kept->data);
    }
  g_array_set_size (self->kept, mark.n_kept);
  self->end = mark;
}

void
mr_shelf_clear (MrShelf *self)
{
  if (self->kept == NULL)
    return;
  shelf_release (self, (MrShelfMark){ 0 });
  g_clear_pointer (&self->kept, g_array_unref);
}

MrPool *
mr_pool_new (void)
{
  MrPool *self = g_new0 (MrPool, 1);

  self->lasting.kept = g_array_new (FALSE, FALSE, sizeof (Kept));
  self->working = &self->lasting;
  return self;
}

MrShelf *
mr_pool_add_shelf (MrPool *self)
{
  MrShelf *shelf = mr_pool_alloc (self, sizeof *shelf);

  shelf->kept = g_array_new (FALSE, FALSE, sizeof (Kept));
  return mr_pool_keep (self, shelf, (GDestroyNotify) mr_shelf_clear);
}

void
mr_pool_use_shelf (MrPool *self, MrShelf *shelf)
{
  self->working = shelf != NULL ? shelf : &self->lasting;
}

void
mr_pool_take_zone (MrPool *self, GTimeZone *zone)
{
  self->zone = zone != NULL ? mr_pool_keep (self, zone, (GDestroyNotify) g_time_zone_unref) : NULL;
}

void
mr_pool_set_design (MrPool *self, const MrProject *project, const char *context)
{
  self->project = project;
  self->context = context;
}

const MrProject *
mr_pool_get_project (const MrPool *self)
{
  return self->project;
}

const char *
mr_pool_get_context (const MrPool *self)
{
  return self->context;
}

const MrDialect *
mr_pool_localize (const MrPool *self, const MrDialect *dialect)
{
  return self->zone != NULL ? mr_dialect_for_zone (dialect, g_time_zone_get_identifier (self->zone))
                            : dialect;
}

MrPoolMark
mr_pool_mark (const MrPool *self)
{
  return (MrPoolMark){ self->lasting.end, self->working->end, self->n_objects };
}

const char *
mr_pool_keep_only (MrPool *self, MrPoolMark mark, const char *text)
{
  char *copy = g_strdup (text);

  shelf_release (self->working, mark.working);
  shelf_release (&self->lasting, mark.lasting);
  self->n_objects = mark.n_objects;
  return mr_pool_text (self, copy);
}

void
mr_pool_free (MrPool *self)
{
  mr_shelf_clear (&self->lasting);
  g_free (self);
}

gpointer
mr_pool_keep (MrPool *self, gpointer data, GDestroyNotify destroy)
{
  self->n_objects++;
  return shelf_keep (&self->lasting, data, destroy);
}

gpointer
mr_pool_keep_working (MrPool *self, gpointer data, GDestroyNotify destroy)
{
  self->n_objects++;
  return shelf_keep (self->working, data, destroy);
}

gpointer
mr_pool_alloc (MrPool *self, gsize size)
{
  self->n_objects++;
  return memset (shelf_cut (&self->lasting, size, _Alignof(max_align_t)), 0, size);
}

gpointer
mr_pool_alloc_working (MrPool *self, gsize size)
{
  self->n_objects++;
  return memset (shelf_cut (self->working, size, _Alignof(max_align_t)), 0, size);
}

const char *
mr_pool_copy_text (MrPool *self, const char *text)
{
  gsize size = text != NULL ? strlen (text) + 1 : 0;

  self->n_objects++;
  return text != NULL ? memcpy (shelf_cut (&self->lasting, size, 1), text, size) : NULL;
}

const char *
mr_pool_text (MrPool *self, char *text)
{
  /* Most texts come from a GString, which has up to twice the room. */
  const char *copy = mr_pool_copy_text (self, text);

  g_free (text);
  return copy;
}

const char *
mr_pool_printf (MrPool *self, const char *format, ...)
{
  va_list arguments;
  char *text;

  va_start (arguments, format);
  text = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  return mr_pool_text (self, text);
}

static void
free_string (gpointer string)
{
  g_string_free (string, TRUE);
}

GString *
mr_pool_string (MrPool *self)
{
  return mr_pool_keep (self, g_string_new (NULL), free_string);
}

gboolean
mr_pool_is_exhausted (const MrPool *self)
{
  return self->n_objects > MAX_OBJECTS;
}

GPtrArray *
mr_pool_list (MrPool *self)
{
  return mr_pool_keep (self, g_ptr_array_new (), (GDestroyNotify) g_ptr_array_unref);
}

GPtrArray *
mr_pool_list_working (MrPool *self)
{
  return mr_pool_keep_working (self, g_ptr_array_new (), (GDestroyNotify) g_ptr_array_unref);
}

static GPtrArray *
list_arguments (MrPool *self, gpointer first, va_list arguments)
{
  GPtrArray *list = mr_pool_list (self);

  for (gpointer item = first; item != NULL; item = va_arg (arguments, gpointer))
    g_ptr_array_add (list, item);
  return list;
}

GPtrArray *
mr_pool_list_of (MrPool *self, gpointer first, ...)
{
  va_list arguments;
  GPtrArray *list;

  va_start (arguments, first);
  list = list_arguments (self, first, arguments);
  va_end (arguments);
  return list;
}

GPtrArray *
mr_pool_slice (MrPool *self, const GPtrArray *list, guint start, guint end)
{
  GPtrArray *slice = mr_pool_list (self);

  for (guint i = start; i < end; i++)
    g_ptr_array_add (slice, list->pdata[i]);
  return slice;
}

GPtrArray *
mr_pool_concat (MrPool *self, const GPtrArray *a, const GPtrArray *b)
{
  GPtrArray *list = mr_pool_slice (self, a, 0, a != NULL ? a->len : 0);

  for (guint i = 0; b != NULL && i < b->len; i++)
    g_ptr_array_add (list, b->pdata[i]);
  return list;
}

const char *
mr_pool_join (MrPool *self, const GPtrArray *list, const char *separator)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < list->len; i++)
    g_string_append (g_string_append (text, i > 0 ? separator : ""), list->pdata[i]);
  return mr_pool_text (self, g_string_free (text, FALSE));
}

MrExpr *
mr_pool_expr (MrPool *self, MrExpr *expr)
{
  return mr_pool_keep_working (self, expr, (GDestroyNotify) mr_expr_unref);
}

MrExpr *
mr_pool_column (MrPool *self, const char *name, MrType type, gboolean nullable)
{
  MrExpr *column = mr_expr_new_column (++self->last_slot, type, nullable);

  column->name = g_strdup (name);
  return mr_pool_expr (self, column);
}

MrExpr *
mr_pool_call (MrPool *self, const char *name, ...)
{
  va_list arguments;
  gpointer first;
  GPtrArray *args;

  va_start (arguments, name);
  first = va_arg (arguments, gpointer);
  args = list_arguments (self, first, arguments);
  va_end (arguments);
  return mr_pool_callv (self, name, args);
}
