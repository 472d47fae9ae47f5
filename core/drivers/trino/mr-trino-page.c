/* One answer of the coordinator, from its JSON. Numbers stay text, so that none is rounded. */
#include "drivers/trino/mr-trino-protocol.h"

#include <yajl/yajl_gen.h>
#include <yajl/yajl_parse.h>

/* The depths within the document, a member of it, a row or column, and a nested value. */
enum
{
  IN_PAGE = 1,
  IN_MEMBER,
  IN_ITEM,
};

typedef struct
{
  MrTrinoPage *page;
  int depth;
  char *member, *key;
  gboolean in_data;
  guint n_rows, row_start, width;
  yajl_gen nested;
} Parser;

static gboolean
is_nested (const Parser *self)
{
  return self->in_data && self->depth > IN_ITEM;
}

static int
take_scalar (Parser *self, const char *text, gsize length)
{
  MrTrinoPage *page = self->page;
  char *kept = NULL;

  if (self->depth < IN_PAGE || (self->depth > IN_ITEM && !self->in_data))
    return self->depth > 0;
  if (text != NULL)
    kept = g_string_chunk_insert_len (page->texts, text, (gssize) length);
  if (self->in_data && self->depth == IN_ITEM)
    {
      MrValue cell = { text != NULL ? MR_KIND_TEXT : MR_KIND_NULL, .length = (guint32) length,
                       .text = kept };

      g_array_append_val (page->cells, cell);
    }
  else if (self->in_data)
    return self->depth == IN_PAGE && text == NULL;
  else if (self->depth == IN_PAGE)
    g_hash_table_insert (page->members, g_strdup (self->member), kept);
  else if (self->depth == IN_MEMBER)
    g_hash_table_insert (page->members, g_strconcat (self->member, ".", self->key, NULL), kept);
  else if (kept != NULL && g_str_equal (self->member, "columns")
           && g_strcmp0 (self->key, "type") == 0)
    g_ptr_array_add (page->types, kept);
  return TRUE;
}

static int
on_null (void *data)
{
  Parser *self = data;

  return is_nested (self) ? yajl_gen_null (self->nested) == yajl_gen_status_ok
                          : take_scalar (self, NULL, 0);
}

static int
on_boolean (void *data, int value)
{
  Parser *self = data;
  const char *text = value ? "true" : "false";

  return is_nested (self) ? yajl_gen_bool (self->nested, value) == yajl_gen_status_ok
                          : take_scalar (self, text, strlen (text));
}

static int
on_number (void *data, const char *text, size_t length)
{
  Parser *self = data;

  return is_nested (self) ? yajl_gen_number (self->nested, text, length) == yajl_gen_status_ok
                          : take_scalar (self, text, length);
}

static int
on_string (void *data, const unsigned char *text, size_t length)
{
  Parser *self = data;

  return is_nested (self) ? yajl_gen_string (self->nested, text, length) == yajl_gen_status_ok
                          : take_scalar (self, (const char *) text, length);
}

static int
on_key (void *data, const unsigned char *text, size_t length)
{
  Parser *self = data;
  char **place = self->depth == IN_PAGE ? &self->member : &self->key;

  if (is_nested (self))
    return on_string (data, text, length);
  g_free (*place);
  *place = g_strndup ((const char *) text, length);
  self->in_data = g_str_equal (self->member, "data");
  return TRUE;
}

static int
on_start_map (void *data)
{
  Parser *self = data;

  self->depth++;
  return is_nested (self) ? yajl_gen_map_open (self->nested) == yajl_gen_status_ok : !self->in_data;
}

static int
on_start_array (void *data)
{
  Parser *self = data;

  if (++self->depth == IN_ITEM)
    self->row_start = self->page->cells->len;
  return is_nested (self) ? yajl_gen_array_open (self->nested) == yajl_gen_status_ok
                          : self->depth > IN_PAGE;
}

static int
end_container (Parser *self, yajl_gen_status (*close) (yajl_gen))
{
  gboolean was_nested = is_nested (self);
  const unsigned char *json;
  size_t length;

  if (was_nested && close (self->nested) != yajl_gen_status_ok)
    return FALSE;
  self->depth--;
  if (was_nested && !is_nested (self))
    {
      yajl_gen_get_buf (self->nested, &json, &length);
      take_scalar (self, (const char *) json, length);
      yajl_gen_clear (self->nested);
      yajl_gen_reset (self->nested, NULL);
    }
  if (!self->in_data || self->depth != IN_MEMBER)
    return TRUE;
  if (self->n_rows++ == 0)
    self->width = self->page->cells->len;
  return self->page->cells->len - self->row_start == self->width;
}

static int
on_end_map (void *data)
{
  return end_container (data, yajl_gen_map_close);
}

static int
on_end_array (void *data)
{
  return end_container (data, yajl_gen_array_close);
}

MrTrinoPage *
mr_trino_page_parse (const GString *body)
{
  static const yajl_callbacks callbacks = {
    on_null,      on_boolean, NULL,       NULL,           on_number,    on_string,
    on_start_map, on_key,     on_end_map, on_start_array, on_end_array,
  };
  MrTrinoPage *page = g_new0 (MrTrinoPage, 1);
  Parser self = { page, .nested = yajl_gen_alloc (NULL) };
  yajl_handle handle = yajl_alloc (&callbacks, NULL, &self);
  gboolean parsed;

  page->members = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  page->types = g_ptr_array_new ();
  page->cells = g_array_new (FALSE, FALSE, sizeof (MrValue));
  page->texts = g_string_chunk_new (1 << 16);
  parsed = yajl_parse (handle, (const unsigned char *) body->str, body->len) == yajl_status_ok
           && yajl_complete_parse (handle) == yajl_status_ok;
  yajl_free (handle);
  yajl_gen_free (self.nested);
  g_free (self.member);
  g_free (self.key);
  /* Any other JSON would pass for a result without rows. */
  if (parsed && mr_trino_page_get (page, "id") != NULL
      && mr_trino_page_get (page, "stats.state") != NULL
      && (self.n_rows == 0 || self.width == page->types->len))
    return page;
  mr_trino_page_free (page);
  return NULL;
}

void
mr_trino_page_free (MrTrinoPage *self)
{
  g_hash_table_unref (self->members);
  g_ptr_array_unref (self->types);
  g_array_unref (self->cells);
  g_string_chunk_free (self->texts);
  g_free (self);
}
