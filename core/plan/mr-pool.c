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
mr_pool_column_for (MrPool *self, const char *name, const MrExpr *expr)
{
  if (name == NULL)
    name = expr->name != NULL && g_ascii_isalpha (expr->name[0]) ? expr->name : "value";
  return mr_pool_column (self, name, expr->type, expr->nullable);
}

MrExpr *
mr_pool_callv (MrPool *self, const char *name, const GPtrArray *args)
{
  for (guint i = 0; i < args->len; i++)
    mr_expr_ref (args->pdata[i]);
  return mr_pool_expr (self, mr_expr_callv (name, (MrExpr *const *) args->pdata, args->len));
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

MrExpr *
mr_pool_integer (MrPool *self, gint64 value)
{
  return mr_pool_expr (self, mr_expr_new_integer (value));
}

MrExpr *
mr_pool_boolean (MrPool *self, gboolean value)
{
  return mr_pool_expr (self, mr_expr_new_boolean (value));
}

MrExpr *
mr_pool_null (MrPool *self, MrType type)
{
  return mr_pool_expr (self, mr_expr_new_null (type));
}

MrExpr *
mr_pool_cast (MrPool *self, MrExpr *expr, MrType type)
{
  return mr_pool_expr (self, mr_expr_cast (mr_expr_ref (expr), type));
}

MrExpr *
mr_pool_and (MrPool *self, const GPtrArray *conjuncts)
{
  if (conjuncts->len < 2)
    return conjuncts->len == 1 ? conjuncts->pdata[0] : NULL;
  return mr_pool_callv (self, "and", conjuncts);
}

GPtrArray *
mr_pool_conjuncts (MrPool *self, MrExpr *condition)
{
  GPtrArray *list = mr_pool_list_working (self);
  GPtrArray *owned =
      mr_pool_keep_working (self, mr_exprs_new (), (GDestroyNotify) g_ptr_array_unref);

  if (condition != NULL)
    mr_expr_split_and (condition, owned);
  g_ptr_array_extend (list, owned, NULL, NULL);
  return list;
}

MrExpr *
mr_pool_same (MrPool *self, const GPtrArray *a, const GPtrArray *b)
{
  GPtrArray *conjuncts = mr_pool_list_working (self);

  for (guint i = 0; i < a->len; i++)
    {
      MrExpr *left = a->pdata[i];
      MrExpr *right = b->pdata[i];
      const char *name = left->nullable && right->nullable ? "is not distinct from" : "=";

      g_ptr_array_add (conjuncts, mr_pool_call (self, name, left, right, NULL));
    }
  return mr_pool_and (self, conjuncts);
}

static MrExpr *
text_literal (MrPool *self, const char *text)
{
  return mr_pool_expr (self, mr_expr_new_text (text));
}

MrExpr *
mr_pool_forbid (MrPool *self, MrExpr *wrong, const char *message, const GPtrArray *shown)
{
  g_auto (GStrv) halves = g_strsplit (message, "{row}", 2);
  GPtrArray *pieces = mr_pool_list_of (self, text_literal (self, halves[0]), NULL);
  MrExpr *failure;

  for (guint i = 0; halves[1] != NULL && i < MIN (shown->len, 8); i++)
    {
      MrExpr *column = shown->pdata[i];
      MrExpr *text = mr_pool_cast (self, column, mr_type_of (MR_KIND_TEXT));
      const char *label = mr_pool_printf (self, "%s%s = ", i > 0 ? ", " : "", column->name);

      g_ptr_array_add (pieces, text_literal (self, label));
      g_ptr_array_add (pieces,
                       mr_pool_call (self, "coalesce", text, text_literal (self, "NULL"), NULL));
    }
  if (halves[1] != NULL)
    g_ptr_array_add (pieces, text_literal (self, halves[1]));
  failure = mr_expr_fail (mr_expr_ref (mr_pool_callv (self, "concat", pieces)),
                          mr_type_of (MR_KIND_BOOLEAN));
  return mr_pool_call (self, "case", wrong, mr_pool_expr (self, failure),
                       mr_pool_boolean (self, TRUE), NULL);
}

MrExpr *
mr_pool_over (MrPool *self, const char *name, const GPtrArray *partition, const GArray *order)
{
  MrExpr *call = mr_pool_expr (self, mr_expr_copy (mr_pool_call (self, name, NULL)));

  if (call->over == NULL)
    call->over = mr_window_new ();
  for (guint i = 0; i < partition->len; i++)
    g_ptr_array_add (call->over->partition, mr_expr_ref (partition->pdata[i]));
  for (guint i = 0; order != NULL && i < order->len; i++)
    {
      const MrOrder *term = &g_array_index (order, MrOrder, i);

      mr_order_add (call->over->order, mr_expr_ref (term->expr), term->descending,
                    term->nulls_first);
    }
  return call;
}

GArray *
mr_pool_order (MrPool *self)
{
  return mr_pool_keep (self, mr_order_new (), (GDestroyNotify) g_array_unref);
}

MrSlots *
mr_slots_new (MrPool *pool)
{
  return mr_pool_keep_working (pool, g_hash_table_new (NULL, NULL),
                               (GDestroyNotify) g_hash_table_unref);
}

MrSlots *
mr_slots_new_for (MrPool *pool, const GPtrArray *columns, const GPtrArray *exprs)
{
  MrSlots *self = mr_slots_new (pool);

  for (guint i = 0; i < columns->len; i++)
    mr_slots_set (self, columns->pdata[i], exprs->pdata[i]);
  return self;
}

void
mr_slots_set (MrSlots *self, const MrExpr *column, MrExpr *expr)
{
  g_hash_table_insert (self, GINT_TO_POINTER (column->slot), expr);
}

MrExpr *
mr_slots_get (MrSlots *self, const MrExpr *column)
{
  return g_hash_table_lookup (self, GINT_TO_POINTER (column->slot));
}

static gboolean
add_used (MrExpr *expr, gpointer slots)
{
  if (expr->kind == MR_EXPR_COLUMN)
    mr_slots_set (slots, expr, expr);
  return TRUE;
}

void
mr_slots_add_used (MrSlots *self, MrExpr *expr)
{
  if (expr != NULL)
    mr_expr_walk (expr, add_used, self);
}

typedef struct
{
  MrSlots *slots;
  gboolean covered;
} Cover;

static gboolean
check_covered (MrExpr *expr, gpointer data)
{
  Cover *cover = data;

  if (expr->kind == MR_EXPR_COLUMN && mr_slots_get (cover->slots, expr) == NULL)
    cover->covered = FALSE;
  return cover->covered;
}

gboolean
mr_slots_cover (MrSlots *self, MrExpr *expr)
{
  Cover cover = { self, TRUE };

  mr_expr_walk (expr, check_covered, &cover);
  return cover.covered;
}

static MrExpr *
replace_column (MrExpr *expr, gpointer slots)
{
  MrExpr *replacement = expr->kind == MR_EXPR_COLUMN ? mr_slots_get (slots, expr) : NULL;

  return replacement != NULL ? mr_expr_ref (replacement) : NULL;
}

MrExpr *
mr_pool_substitute (MrPool *self, MrExpr *expr, MrSlots *slots)
{
  return expr != NULL ? mr_pool_expr (self, mr_expr_rewrite (expr, replace_column, slots)) : NULL;
}

GPtrArray *
mr_pool_substitute_all (MrPool *self, const GPtrArray *exprs, MrSlots *slots)
{
  GPtrArray *list = mr_pool_list_working (self);

  for (guint i = 0; i < exprs->len; i++)
    g_ptr_array_add (list, mr_pool_substitute (self, exprs->pdata[i], slots));
  return list;
}

GArray *
mr_pool_substitute_order (MrPool *self, const GArray *order, MrSlots *slots)
{
  GArray *result = mr_pool_order (self);

  for (guint i = 0; order != NULL && i < order->len; i++)
    {
      const MrOrder *term = &g_array_index (order, MrOrder, i);

      mr_order_add (result, mr_expr_rewrite (term->expr, replace_column, slots), term->descending,
                    term->nulls_first);
    }
  return result;
}

static gboolean
list_column (MrExpr *expr, gpointer list)
{
  if (expr->kind == MR_EXPR_COLUMN && mr_exprs_find (list, expr) < 0)
    g_ptr_array_add (list, expr);
  return TRUE;
}

GPtrArray *
mr_pool_used_columns (MrPool *self, MrExpr *expr)
{
  GPtrArray *list = mr_pool_list_working (self);

  if (expr != NULL)
    mr_expr_walk (expr, list_column, list);
  return list;
}

int
mr_exprs_find (const GPtrArray *exprs, const MrExpr *expr)
{
  for (guint i = 0; i < exprs->len; i++)
    if (mr_expr_equal (exprs->pdata[i], expr))
      return (int) i;
  return -1;
}
