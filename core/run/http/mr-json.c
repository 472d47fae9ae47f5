#include "run/http/mr-json.h"

#include "base/mr-quoting.h"

#include <yajl/yajl_tree.h>

static void
append_children (GString *out, GVariant *value, const char *open, const char *between,
                 const char *close)
{
  g_string_append (out, open);
  for (gsize i = 0; i < g_variant_n_children (value); i++)
    {
      g_autoptr (GVariant) child = g_variant_get_child_value (value, i);

      mr_json_append_variant (g_string_append (out, i > 0 ? between : ""), child);
    }
  g_string_append (out, close);
}

void
mr_json_append_variant (GString *out, GVariant *value)
{
  g_variant_ref_sink (value);
  if (g_variant_is_of_type (value, G_VARIANT_TYPE_STRING))
    mr_json_append_text (out, g_variant_get_string (value, NULL));
  else if (g_variant_is_of_type (value, G_VARIANT_TYPE_INT64))
    g_string_append_printf (out, "%" G_GINT64_FORMAT, g_variant_get_int64 (value));
  else if (g_variant_is_of_type (value, G_VARIANT_TYPE_DICTIONARY))
    append_children (out, value, "{", ",", "}");
  else if (g_variant_is_of_type (value, G_VARIANT_TYPE_ARRAY))
    append_children (out, value, "[", ",", "]");
  else
    append_children (out, value, "", ":", "");
  g_variant_unref (value);
}

/* The tree is freed by recursion, so its depth is checked before it is built. */
static gboolean
is_shallow (const char *text)
{
  gboolean quoted = FALSE;
  int depth = 0;

  for (const char *p = text; *p != '\0' && depth <= MR_JSON_MAX_DEPTH; p++)
    if (*p == '\\' && p[1] != '\0')
      p++;
    else if (*p == '"')
      quoted = !quoted;
    else if (!quoted)
      depth += (*p == '[' || *p == '{') - (*p == ']' || *p == '}');
  return depth <= MR_JSON_MAX_DEPTH;
}

static GVariant *
convert (yajl_val value)
{
  GVariantBuilder all;
  gboolean texts = TRUE;

  if (YAJL_IS_STRING (value))
    return g_variant_new_take_string (g_utf8_make_valid (value->u.string, -1));
  if (YAJL_IS_INTEGER (value))
    return g_variant_new_int64 (YAJL_GET_INTEGER (value));
  if (YAJL_IS_OBJECT (value))
    {
      g_variant_builder_init (&all, G_VARIANT_TYPE_VARDICT);
      for (gsize i = 0; i < value->u.object.len; i++)
        if (g_utf8_validate (value->u.object.keys[i], -1, NULL))
          g_variant_builder_add (&all, "{sv}", value->u.object.keys[i],
                                 convert (value->u.object.values[i]));
      return g_variant_builder_end (&all);
    }
  if (!YAJL_IS_ARRAY (value))
    return g_variant_new ("()");

  for (gsize i = 0; i < value->u.array.len; i++)
    texts &= YAJL_IS_STRING (value->u.array.values[i]);
  g_variant_builder_init (&all, G_VARIANT_TYPE (texts ? "as" : "av"));
  for (gsize i = 0; i < value->u.array.len; i++)
    g_variant_builder_add (&all, texts ? "@s" : "v", convert (value->u.array.values[i]));
  return g_variant_builder_end (&all);
}

GVariant *
mr_json_parse (const char *text, GError **error)
{
  yajl_val tree = is_shallow (text) ? yajl_tree_parse (text, NULL, 0) : NULL;
  GVariant *value;

  if (tree == NULL)
    return mr_fail_null (error, MR_ERROR_SYNTAX, _ ("It is not JSON of at most %d levels."),
                         MR_JSON_MAX_DEPTH);
  value = g_variant_ref_sink (convert (tree));
  yajl_tree_free (tree);
  return value;
}
