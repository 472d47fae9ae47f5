/* The memory of one planning. All that a pool makes is borrowed from it, and goes when it does. */
#pragma once

#include "model/mr-project.h"
#include "sql/mr-dialect.h"
#include "sql/mr-typing.h"

typedef struct _MrPool MrPool;

MrPool *mr_pool_new (void);
void mr_pool_free (MrPool *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrPool, mr_pool_free)

typedef struct
{
  guint n_kept;
  char *chunk;
  gsize room;
} MrShelfMark;

typedef struct
{
  MrShelfMark lasting, working;
  gsize n_objects;
} MrPoolMark;

/* Frees all that came after @mark. Returns: a copy of @text, which may be a part of that. */
MrPoolMark mr_pool_mark (const MrPool *self);
const char *mr_pool_keep_only (MrPool *self, MrPoolMark mark, const char *text);

/* What steps are only worked out from (expressions, operators, slots and analyses) goes on the
 * shelf that is in use, if any. That can be cleared before its pool is freed. */
typedef struct _MrShelf MrShelf;

MrShelf *mr_pool_add_shelf (MrPool *self);
void mr_pool_use_shelf (MrPool *self, MrShelf *shelf);
void mr_shelf_clear (MrShelf *self);
gpointer mr_pool_keep_working (MrPool *self, gpointer data, GDestroyNotify destroy);
gpointer mr_pool_alloc_working (MrPool *self, gsize size);
GPtrArray *mr_pool_list_working (MrPool *self);

/* Takes @data. Returns: @data. */
gpointer mr_pool_keep (MrPool *self, gpointer data, GDestroyNotify destroy);
gpointer mr_pool_alloc (MrPool *self, gsize size);
/* Takes @text, which may be NULL. */
const char *mr_pool_text (MrPool *self, char *text);
const char *mr_pool_copy_text (MrPool *self, const char *text);
const char *mr_pool_printf (MrPool *self, const char *format, ...) G_GNUC_PRINTF (2, 3);
GString *mr_pool_string (MrPool *self);
/* Whether so much was made that planning should give up. */
gboolean mr_pool_is_exhausted (const MrPool *self);

/* Takes the time zone of the context, or NULL if that is not known. */
void mr_pool_take_zone (MrPool *self, GTimeZone *zone);
/* Returns: @dialect with all that it supports in that zone. */
const MrDialect *mr_pool_localize (const MrPool *self, const MrDialect *dialect);

/* Borrows the design that is being planned, and its context. Both may be NULL. */
void mr_pool_set_design (MrPool *self, const MrProject *project, const char *context);
const MrProject *mr_pool_get_project (const MrPool *self);
const char *mr_pool_get_context (const MrPool *self);

/* Lists own nothing. */
GPtrArray *mr_pool_list (MrPool *self);
GPtrArray *mr_pool_list_of (MrPool *self, gpointer first, ...) G_GNUC_NULL_TERMINATED;
/* Returns: the items of @a, then those of @b. Either may be NULL. */
GPtrArray *mr_pool_concat (MrPool *self, const GPtrArray *a, const GPtrArray *b);
GPtrArray *mr_pool_slice (MrPool *self, const GPtrArray *list, guint start, guint end);
/* Returns: the strings of @list with @separator between them. */
const char *mr_pool_join (MrPool *self, const GPtrArray *list, const char *separator);

/* Takes @expr. */
MrExpr *mr_pool_expr (MrPool *self, MrExpr *expr);
/* Returns: a column with a number that no other has. */
MrExpr *mr_pool_column (MrPool *self, const char *name, MrType type, gboolean nullable);
/* Returns: a new column for the values of @expr, named as it is if @name is NULL. */
MrExpr *mr_pool_column_for (MrPool *self, const char *name, const MrExpr *expr);
MrExpr *mr_pool_call (MrPool *self, const char *name, ...) G_GNUC_NULL_TERMINATED;
MrExpr *mr_pool_callv (MrPool *self, const char *name, const GPtrArray *args);
MrExpr *mr_pool_integer (MrPool *self, gint64 value);
MrExpr *mr_pool_boolean (MrPool *self, gboolean value);
MrExpr *mr_pool_null (MrPool *self, MrType type);
MrExpr *mr_pool_cast (MrPool *self, MrExpr *expr, MrType type);
/* Returns: (nullable): all of @conjuncts, or NULL for none. */
MrExpr *mr_pool_and (MrPool *self, const GPtrArray *conjuncts);
/* Returns: the operands of the ANDs at the top of @condition, which may be NULL. */
GPtrArray *mr_pool_conjuncts (MrPool *self, MrExpr *condition);
/* Returns: (nullable): whether @a and @b are the same, item by item, with NULL the same as NULL. */
MrExpr *mr_pool_same (MrPool *self, const GPtrArray *a, const GPtrArray *b);
/* Returns: a condition that is true where @wrong is not, and otherwise fails with @message, in
 * which {row} stands for the names and values of the columns @shown. */
MrExpr *mr_pool_forbid (MrPool *self, MrExpr *wrong, const char *message, const GPtrArray *shown);
/* Returns: the window function @name over the whole of each partition. @order may be NULL. */
MrExpr *mr_pool_over (MrPool *self, const char *name, const GPtrArray *partition,
                      const GArray *order);
GArray *mr_pool_order (MrPool *self);

/* Column numbers -> expressions. */
typedef GHashTable MrSlots;

MrSlots *mr_slots_new (MrPool *pool);
/* Maps each of @columns to the item of @exprs at its index. */
MrSlots *mr_slots_new_for (MrPool *pool, const GPtrArray *columns, const GPtrArray *exprs);
void mr_slots_set (MrSlots *self, const MrExpr *column, MrExpr *expr);
MrExpr *mr_slots_get (MrSlots *self, const MrExpr *column);
/* Maps each column within @expr, which may be NULL, to itself. */
void mr_slots_add_used (MrSlots *self, MrExpr *expr);
/* Whether each column within @expr is mapped. */
gboolean mr_slots_cover (MrSlots *self, MrExpr *expr);

/* These put what @slots maps in place of each column. NULL stays NULL. */
MrExpr *mr_pool_substitute (MrPool *self, MrExpr *expr, MrSlots *slots);
GPtrArray *mr_pool_substitute_all (MrPool *self, const GPtrArray *exprs, MrSlots *slots);
GArray *mr_pool_substitute_order (MrPool *self, const GArray *order, MrSlots *slots);

/* Returns: the distinct columns within @expr, in the order met. */
GPtrArray *mr_pool_used_columns (MrPool *self, MrExpr *expr);
/* Returns: the index of the first of @exprs that equals @expr, or -1. */
int mr_exprs_find (const GPtrArray *exprs, const MrExpr *expr);
