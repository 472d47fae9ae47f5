#include "run/http/mr-json-scan.h"

#include <math.h>
#include <yajl/yajl_parse.h>

#include "base/mr-quoting.h"

void
mr_json_append_value (GString *out, const MrValue *value)
{
  if (value->kind == MR_KIND_NULL)
    g_string_append (out, "null");
  else if (value->kind == MR_KIND_BYTES
           || (value->kind == MR_KIND_FLOAT && !isfinite (value->real)))
    {
      g_autofree char *text = mr_value_to_string (value);

      mr_json_append_string (out, text, strlen (text));
    }
  else if (mr_kind_is_spelled (value->kind))
    mr_json_append_mended (out, value->length > 0 ? value->text : "", value->length);
  else
    mr_value_append (value, out);
}

typedef struct
{
  MrJsonVisitFunc visit;
  gpointer data;
  GError **error;
  guint depth, max_depth;
  GString *key;
  gboolean has_key;
  gboolean refused; /* by @visit */
} Scan;

static int
tell (Scan *self, const MrValue *value)
{
  self->refused = !self->visit (self->depth, self->has_key ? self->key->str : NULL, value,
                                self->data, self->error);
  self->has_key = FALSE;
  return !self->refused;
}

static int
on_null (void *data)
{
  return tell (data, &(MrValue){ .kind = MR_KIND_NULL });
}

static int
on_number (void *data, const char *text, size_t length)
{
  return tell (data, &(MrValue){ .kind = MR_KIND_TEXT, .length = (guint32) length, .text = text });
}

static int
on_boolean (void *data, int flag)
{
  return on_number (data, flag ? "true" : "false", flag ? strlen ("true") : strlen ("false"));
}

static int
on_string (void *data, const unsigned char *text, size_t length)
{
  return on_number (data, (const char *) text, length);
}

static int
on_key (void *data, const unsigned char *text, size_t length)
{
  Scan *self = data;

  g_string_append_len (g_string_truncate (self->key, 0), (const char *) text, (gssize) length);
  self->has_key = TRUE;
  return g_utf8_validate_len (self->key->str, length, NULL);
}

static int
on_start (void *data)
{
  Scan *self = data;

  self->has_key = FALSE;
  return ++self->depth <= self->max_depth;
}

static int
on_end (void *data)
{
  ((Scan *) data)->depth--;
  return TRUE;
}

static int
on_end_of_object (void *data)
{
  return tell (data, NULL) && on_end (data);
}

gboolean
mr_json_scan (const char *text, gsize length, guint max_depth, MrJsonVisitFunc visit, gpointer data,
              GError **error)
{
  static const yajl_callbacks callbacks = {
    .yajl_null = on_null,
    .yajl_boolean = on_boolean,
    .yajl_number = on_number,
    .yajl_string = on_string,
    .yajl_start_map = on_start,
    .yajl_map_key = on_key,
    .yajl_end_map = on_end_of_object,
    .yajl_start_array = on_start,
    .yajl_end_array = on_end,
  };
  g_autoptr (GString) key = g_string_new (NULL);
  Scan self = { visit, data, error, 0, max_depth, key };
  yajl_handle parser = yajl_alloc (&callbacks, NULL, &self);
  gboolean parsed = yajl_parse (parser, (const guchar *) text, length) == yajl_status_ok
                    && yajl_complete_parse (parser) == yajl_status_ok;

  yajl_free (parser);
  if (!parsed && !self.refused)
    mr_fail (error, MR_ERROR_SYNTAX,
             self.depth > max_depth ? _ ("It is nested too deeply.") : _ ("It is not JSON."));
  return parsed;
}
