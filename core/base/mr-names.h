/* Matching the names that users type. */
#pragma once

#include <glib.h>

#define MR_NAME_MISSING (-1)
#define MR_NAME_AMBIGUOUS (-2)

typedef const char *(*MrNameFunc) (gconstpointer item);

/* Equality without regard to letter case, in all of Unicode. */
gboolean mr_name_equal (const char *a, const char *b);
/* Returns: (transfer full): a key for @name that is the same in any letter case. */
char *mr_name_fold (const char *name);
/* The same, also without spaces and underscores: CustomerId and customer_id go together. */
char *mr_name_squeeze (const char *name);

/* Returns: the index in @items of the one named @name exactly, or else of the only one that has it
 * in another letter case; otherwise MR_NAME_MISSING or MR_NAME_AMBIGUOUS. With a NULL @get_name,
 * the items are strings. */
int mr_name_find (const GPtrArray *items, MrNameFunc get_name, const char *name);

/* Returns: (transfer full): " Did you mean “x”?" for the nearest name, or "" if none is near. */
char *mr_name_suggest (const GPtrArray *items, MrNameFunc get_name, const char *name);

/* Returns: (transfer full): @base, or else the first of @base_2, @base_3… that no item has in any
 * letter case. */
char *mr_name_make_unique (const GPtrArray *items, MrNameFunc get_name, const char *base);

/* A list of names as users type it: a,b,"c, d". Returns: (transfer full) */
GStrv mr_name_list_parse (const char *text);
char *mr_name_list_format (const char *const *names);

/* Makes *@place a copy of @text, which may be NULL or lie within the old string. */
void mr_set_string (char **place, const char *text);
