/* JSON. A value is cut out of its document as written, so numbers stay exact. Documents were
 * validated when they became JSON; on anything else the scanner merely stays within the text. */
#include "base/mr-quoting.h"
#include "drivers/sqlite/functions/mr-call.h"

#include <math.h>

#define SPACES " \t\r\n"

static const char escaped_chars[] = "\"\\\b\f\n\r\t", escape_letters[] = "\"\\bfnrt";

static const char *
skip_spaces (const char *p)
{
  return p + strspn (p, SPACES);
}

static const char *
skip_string (const char *p)
{
  for (p++; *p != '\0' && *p != '"'; p++)
    p += p[0] == '\\' && p[1] != '\0';
  return p + (*p != '\0');
}

static const char *
skip_value (const char *p)
{
  gsize depth = 0;

  if (*p != '"' && *p != '{' && *p != '[')
    return p + strcspn (p, ",]}" SPACES);
  do
    {
      depth += (gsize) ((*p == '{' || *p == '[') - (*p == '}' || *p == ']'));
      p = *p == '"' ? skip_string (p) : p + 1;
    }
  while (depth > 0 && *p != '\0');
  return p;
}

/* The next key or value after an opening bracket or, with skip_value(), a key or value. */
static const char *
next_item (const char *p)
{
  p = skip_spaces (p);
  if (*p == '\0' || strchr ("[{,:", *p) == NULL)
    return NULL;
  p = skip_spaces (p + 1);
  return *p != '\0' && *p != ']' && *p != '}' ? p : NULL;
}

/* Reads \uXXXX. Returns 0 for anything else. */
static gunichar
read_unit (const char *p)
{
  gunichar unit = 0;

  if (p[0] != '\\' || p[1] != 'u')
    return 0;
  for (int i = 2; i < 6; i++)
    {
      if (!g_ascii_isxdigit (p[i]))
        return 0;
      unit = unit * 16 + (gunichar) g_ascii_xdigit_value (p[i]);
    }
  return unit;
}

static GString *
unescape (MrCall *call, const char *p)
{
  GString *out = g_string_new (NULL);

  for (p++; *p != '\0' && *p != '"'; p++)
    {
      gunichar c = read_unit (p);

      if (p[0] != '\\' || p[1] == '\0')
        g_string_append_c (out, *p);
      else if (p[1] != 'u')
        {
          const char *letter = strchr (escape_letters, *++p);

          g_string_append_c (out, letter != NULL ? escaped_chars[letter - escape_letters] : *p);
        }
      else
        {
          if ((c & 0xfc00) == 0xd800 && (read_unit (p + 6) & 0xfc00) == 0xdc00)
            {
              p += 6;
              c = 0x10000 + ((c & 0x3ff) << 10) + (read_unit (p) & 0x3ff);
            }
          if (c == 0 || !g_unichar_validate (c))
            {
              mr_call_fail (call, _ ("The JSON escape %.6s has no form as text."), p);
              break;
            }
          g_string_append_unichar (out, c);
          p += 5;
        }
    }
  return out;
}

static gboolean
is_string (MrCall *call, const char *p, const char *text)
{
  gsize plain = strcspn (p + 1, "\"\\");
  g_autoptr (GString) string = NULL;

  if (*p != '"' || strncmp (p + 1, text, plain) != 0)
    return FALSE;
  if (p[1 + plain] != '\\')
    return text[plain] == '\0';
  string = unescape (call, p);
  return g_str_equal (string->str, text);
}

/* Of two fields with one key, the last counts. */
static const char *
find_field (MrCall *call, const char *object, const char *key)
{
  const char *found = NULL, *value;

  for (const char *p = *object == '{' ? next_item (object) : NULL;
       p != NULL && (value = next_item (skip_value (p))) != NULL;
       p = next_item (skip_value (value)))
    if (is_string (call, p, key))
      found = value;
  return found;
}

static gint64
count_elements (const char *array)
{
  gint64 count = 0;

  for (const char *p = next_item (array); p != NULL; p = next_item (skip_value (p)))
    count++;
  return count;
}

static const char *
find_element (const char *array, gint64 index)
{
  const char *p = *array == '[' ? next_item (array) : NULL;

  if (index < 0 && p != NULL)
    index += count_elements (array);
  for (; p != NULL && index > 0; index--)
    p = next_item (skip_value (p));
  return index == 0 ? p : NULL;
}

static const char *
find_step (MrCall *call, const char *json, const char *step)
{
  gint64 index;

  if (json == NULL)
    return NULL;
  if (*json == '[' && g_ascii_string_to_signed (step, 10, G_MININT32, G_MAXINT32, &index, NULL))
    return find_element (json, index);
  return find_field (call, json, step);
}

static const char *
get_document (MrCall *call)
{
  return skip_spaces (mr_call_text (call, 0));
}

static void
return_value (MrCall *call, const char *value)
{
  if (value != NULL)
    mr_call_return_text (call, value, skip_value (value) - value);
}

static void
run_field (MrCall *call)
{
  return_value (call, find_field (call, get_document (call), mr_call_text (call, 1)));
}

static void
run_element (MrCall *call)
{
  return_value (call, find_element (get_document (call), mr_call_integer (call, 1)));
}

static void
run_extract_path (MrCall *call)
{
  const char *json = get_document (call);

  for (int i = 1; i < call->n_args; i++)
    json = find_step (call, json, mr_call_text (call, i));
  return_value (call, json);
}

/* The path is an array literal: {a,"b c",0}. */
static void
run_path (MrCall *call)
{
  const char *json = get_document (call), *path = skip_spaces (mr_call_text (call, 1)),
             *end = skip_spaces (path + (*path != '\0'));

  for (const char *p = *path == '{' ? next_item (path) : NULL; p != NULL; p = next_item (end))
    {
      g_autoptr (GString) step =
          *p == '"' ? unescape (call, p) : g_string_new_len (p, (gssize) strcspn (p, ",}"));

      end = *p == '"' ? skip_spaces (skip_string (p)) : p + step->len;
      json = find_step (call, json, *p == '"' ? step->str : g_strchomp (step->str));
    }
  if (*path != '{' || *end != '}')
    mr_call_fail (call, _ ("“%s” is not a JSON path. Write it as '{a,b,0}'."), path);
  return_value (call, json);
}

static void
run_text (MrCall *call)
{
  const char *json = get_document (call);

  if (*json == '"')
    mr_call_return_string (call, unescape (call, json));
  else if (*json != 'n')
    return_value (call, json);
}

static void
run_has (MrCall *call)
{
  const char *json = get_document (call), *key = mr_call_text (call, 1);
  gboolean found =
      find_field (call, json, key) != NULL || (*json == '"' && is_string (call, json, key));

  for (const char *p = *json == '[' ? next_item (json) : NULL; p != NULL && !found;
       p = next_item (skip_value (p)))
    found = is_string (call, p, key);
  mr_call_return_integer (call, found);
}

static void
run_array_length (MrCall *call)
{
  const char *json = get_document (call);

  if (*json == '[')
    mr_call_return_integer (call, count_elements (json));
  else
    mr_call_fail (call, _ ("json_array_length needs an array. Test for one with json_typeof."));
}

static void
run_typeof (MrCall *call)
{
  static const char firsts[] = "{[\"tfn";
  static const char *const names[] = { "object",  "array", "string", "boolean",
                                       "boolean", "null",  "null" };
  const char *found = strchr (firsts, *get_document (call));

  mr_call_return_text (call, found != NULL ? names[found - firsts] : "number", -1);
}

/* (value, type) */
static void
run_to_json (MrCall *call)
{
  g_autoptr (GString) text = g_string_new (NULL);
  MrType type = mr_call_type (call, 1);
  MrScratch scratch;
  MrValue value;
  GString *out;

  if (call->error != NULL
      || !mr_sqlite_value_get (call->args[0], type, &scratch, &value, &call->error))
    return;
  mr_call_append_value (call, &value, text);
  if (type.kind == MR_KIND_TIMESTAMP || type.kind == MR_KIND_TIMESTAMPTZ)
    g_strdelimit (text->str, " ", 'T');
  if (type.kind == MR_KIND_TIMESTAMPTZ && text->str[text->len - 3] != ':')
    g_string_append (text, ":00");
  if (type.kind == MR_KIND_JSON
      || (!mr_kind_is_spelled (type.kind) && !(type.kind == MR_KIND_FLOAT && isinf (value.real))))
    out = g_steal_pointer (&text);
  else
    mr_json_append_text (out = g_string_new (NULL),
                         type.kind == MR_KIND_TEXT ? mr_call_text (call, 0) : text->str);
  mr_call_return_string (call, out);
}

void
mr_call_append_json_key (MrCall *call, const MrValue *key, GString *out)
{
  const char *quote;

  if (key->kind != MR_KIND_TEXT || key->text[0] == '{' || key->text[0] == '[')
    {
      mr_call_fail (call, _ ("The key of a JSON object must be a single value, and not NULL."));
      return;
    }
  quote = key->text[0] == '"' ? "" : "\"";
  g_string_append_printf (out, "%s%.*s%s : ", quote, (int) key->length, key->text, quote);
}

static void
run_build (MrCall *call)
{
  gboolean object = call->variant;
  GString *out = g_string_new (object ? "{" : "[");

  if (!mr_call_check_arguments (call))
    {
      g_string_free (out, TRUE);
      return;
    }
  for (int i = 0; i < call->n_args; i++)
    {
      MrValue value = mr_sqlite_value_get_raw (call->args[i]);

      g_string_append (out, i > 0 && !(object && i % 2 == 1) ? ", " : "");
      if (object && i % 2 == 0)
        mr_call_append_json_key (call, &value, out);
      else
        g_string_append (out, value.kind == MR_KIND_NULL ? "null" : mr_call_text (call, i));
    }
  mr_call_return_string (call, g_string_append (out, object ? "}" : "]"));
}

const MrScalar mr_scalars_json[] = {
  { "mr_json_field", 2, run_field },
  { "mr_json_element", 2, run_element },
  { "mr_json_path", 2, run_path },
  { "mr_json_extract_path", 1, run_extract_path },
  { "mr_json_text", 1, run_text },
  { "mr_json_has", 2, run_has },
  { "mr_json_array_length", 1, run_array_length },
  { "mr_json_typeof", 1, run_typeof },
  { "mr_to_json", 2, run_to_json },
  { "mr_json_build_object", 0, run_build, TRUE, MR_CALL_TAKES_NULL },
  { "mr_json_build_array", 0, run_build, FALSE, MR_CALL_TAKES_NULL },
  { NULL },
};
