#include "drivers/document/mr-json-parser.h"

#include <yajl/yajl_parse.h>

#define PIECE 65536
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef struct
{
  gboolean is_array;
  gboolean is_node; /* one was opened for it */
  gboolean at_top;  /* an array of records */
  GString *key;     /* an object's latest; for an array, the name of its items */
} Level;

typedef struct
{
  MrDocumentParser parser;
  MrDocumentSink *sink;
  gboolean by_lines;
  yajl_handle handle;
  GError *failure;

  const char *piece;
  gsize counted; /* how much of @piece… */
  gint64 line;   /* …this takes in */
  gsize silent;  /* the bytes since the last value */
  gboolean started, has_value;

  guint depth;
  Level levels[MR_DOCUMENT_MAX_DEPTH + 1];

  guint whole_depth; /* of the value that is being taken as text, or 0 */
  gsize whole_from;  /* in @piece */
  GString *whole;

  /* A \u escape that is being looked through. */
  guint escape_at, escape_code;
  gboolean wants_low;
} JsonParser;

static gboolean
is_record (const JsonParser *self)
{
  return self->depth == 0 || self->levels[self->depth].at_top;
}

static MrNodeName
get_name (const JsonParser *self)
{
  return (MrNodeName){ self->levels[self->depth].key->str, "" };
}

static gboolean
open_node (JsonParser *self)
{
  MrNodeName name;

  if (is_record (self))
    return self->sink->open (self->sink, NULL, &self->failure);
  name = get_name (self);
  return self->sink->open (self->sink, &name, &self->failure);
}

static gboolean
is_member (const JsonParser *self)
{
  return self->depth > 0 && !self->levels[self->depth].is_array;
}

static gboolean
announce (JsonParser *self, MrTokenKind kind)
{
  MrNodeName name = get_name (self);

  return self->sink->announce (self->sink, &name, kind);
}

/* yajl lets overlong forms and surrogates through. NUL is a character like any other. */
static gboolean
check_text (JsonParser *self, const char *text, gsize length)
{
  const char *end = text + length;

  if (length > MR_DOCUMENT_MAX_VALUE)
    return mr_document_fail_long (&self->failure);
  while (!g_utf8_validate_len (text, (gsize) (end - text), &text))
    if (*text++ != '\0')
      return mr_fail (&self->failure, MR_ERROR_DAMAGED,
                      _ ("a string is not valid UTF-8. Save the document as UTF-8."));
  return TRUE;
}

static int
give (JsonParser *self, MrTokenKind kind, const char *text, gsize length)
{
  self->silent = 0;
  self->has_value = TRUE;
  if (self->whole_depth > 0)
    return TRUE;
  if (kind == MR_TOKEN_NULL && is_member (self))
    {
      announce (self, kind);
      return TRUE;
    }
  return open_node (self)
         && self->sink->close (self->sink, &(MrToken){ kind, text, length }, &self->failure);
}

static int
on_null (void *data)
{
  return give (data, MR_TOKEN_NULL, "", 0);
}

static int
on_boolean (void *data, int truth)
{
  return give (data, MR_TOKEN_BOOLEAN, truth ? "true" : "false", truth ? 4 : 5);
}

static int
on_number (void *data, const char *text, gsize length)
{
  return check_text (data, text, length) && give (data, MR_TOKEN_NUMBER, text, length);
}

static int
on_string (void *data, const guchar *text, gsize length)
{
  return check_text (data, (const char *) text, length)
         && give (data, MR_TOKEN_STRING, (const char *) text, length);
}

static int
on_key (void *data, const guchar *text, gsize length)
{
  JsonParser *self = data;
  GString *key = self->levels[self->depth].key;

  self->silent = 0;
  if (memchr (text, '\0', length) != NULL)
    return mr_fail (&self->failure, MR_ERROR_DAMAGED,
                    _ ("a key holds the character NUL, which no name can. Rename it."));
  g_string_append_len (g_string_truncate (key, 0), (const char *) text, (gssize) length);
  return check_text (self, key->str, length);
}

static int
start_compound (JsonParser *self, gboolean is_array)
{
  Level *level;

  self->silent = 0;
  self->has_value = TRUE;
  if (self->depth == MR_DOCUMENT_MAX_DEPTH)
    return mr_document_fail_deep (&self->failure);
  level = &self->levels[self->depth + 1];
  *level = (Level){ is_array, .key = level->key != NULL ? level->key : g_string_new (NULL) };

  if (self->whole_depth == 0 && is_member (self)
      && announce (self, is_array ? MR_TOKEN_ARRAY : MR_TOKEN_OBJECT))
    {
      self->whole_depth = self->depth + 1;
      self->whole_from = yajl_get_bytes_consumed (self->handle) - 1;
      g_string_truncate (self->whole, 0);
    }
  if (self->whole_depth > 0)
    {
      self->depth++;
      return TRUE;
    }

  level->at_top = is_array && self->depth == 0 && !self->by_lines;
  level->is_node = !is_array || (!level->at_top && !is_member (self));
  if (level->is_node && !open_node (self))
    return FALSE;
  if (is_array && !level->at_top)
    g_string_assign (level->key, level->is_node ? MR_DOCUMENT_ITEM : get_name (self).local);
  self->depth++;
  return TRUE;
}

static gboolean
keep_whole (JsonParser *self, gsize end)
{
  g_string_append_len (self->whole, self->piece + self->whole_from,
                       (gssize) (end - self->whole_from));
  self->whole_from = 0;
  return self->whole->len <= MR_DOCUMENT_MAX_VALUE || mr_document_fail_long (&self->failure);
}

static int
on_end (void *data)
{
  JsonParser *self = data;
  const Level *level = &self->levels[self->depth];

  if (self->depth-- != self->whole_depth)
    return !level->is_node || self->sink->close (self->sink, NULL, &self->failure);
  self->whole_depth = 0;
  return keep_whole (self, yajl_get_bytes_consumed (self->handle))
         && give (self, level->is_array ? MR_TOKEN_ARRAY : MR_TOKEN_OBJECT, self->whole->str,
                  self->whole->len);
}

static int
on_object (void *data)
{
  return start_compound (data, FALSE);
}

static int
on_array (void *data)
{
  return start_compound (data, TRUE);
}

static void
json_parser_begin (MrDocumentParser *parser, MrParseFlags flags)
{
  static const yajl_callbacks callbacks = {
    on_null,   on_boolean, NULL,   NULL,     on_number, on_string,
    on_object, on_key,     on_end, on_array, on_end,
  };
  JsonParser *self = (JsonParser *) parser;

  g_clear_pointer (&self->handle, yajl_free);
  self->handle = yajl_alloc (&callbacks, NULL, self);
  yajl_config (self->handle, yajl_allow_multiple_values, 1);
  yajl_config (self->handle, yajl_dont_validate_strings, 1);
  g_clear_error (&self->failure);
  self->line = 1;
  self->silent = self->depth = self->whole_depth = self->escape_at = 0;
  self->started = self->has_value = self->wants_low = FALSE;
}

/* yajl turns half of a surrogate pair into “?”. Returns: the bytes before the first such fault. */
static gsize
count_paired (JsonParser *self, const char *bytes, gsize length)
{
  for (const char *p = bytes; p < bytes + length; p++)
    {
      if (self->escape_at == 0 && !self->wants_low
          && (p = memchr (p, '\\', length - (gsize) (p - bytes))) == NULL)
        break;
      if (self->escape_at < 2 && *p != "\\u"[self->escape_at])
        {
          if (self->wants_low)
            return (gsize) (p - bytes);
          self->escape_at = 0;
          continue;
        }
      self->escape_code =
          self->escape_at < 2 ? 0 : self->escape_code << 4 | (g_ascii_xdigit_value (*p) & 0xf);
      if (++self->escape_at < 6)
        continue;
      if (self->wants_low != ((self->escape_code & 0xfc00) == 0xdc00))
        return (gsize) (p - bytes);
      self->wants_low = (self->escape_code & 0xfc00) == 0xd800;
      self->escape_at = 0;
    }
  return length;
}

static void
count_lines (JsonParser *self, gsize length)
{
  const char *end = self->piece + length;

  for (const char *p = self->piece + self->counted;
       p < end && (p = memchr (p, '\n', (gsize) (end - p))) != NULL; p++)
    self->line++;
  self->counted = length;
}

static gint64
json_parser_get_line (MrDocumentParser *parser)
{
  JsonParser *self = (JsonParser *) parser;

  count_lines (self, yajl_get_bytes_consumed (self->handle));
  return self->line;
}

static gboolean
fail_syntax (JsonParser *self)
{
  guchar *message = yajl_get_error (self->handle, 0, NULL, 0);
  const char *colon = strstr ((char *) message, ": ");
  g_autofree char *cause = g_strchomp (g_strdup (colon != NULL ? colon + 2 : (char *) message));

  yajl_free_error (self->handle, message);
  if (g_str_has_suffix (cause, "."))
    cause[strlen (cause) - 1] = '\0';
  return mr_fail (&self->failure, MR_ERROR_DAMAGED,
                  _ ("the JSON is malformed: %s. Mend the document."), cause);
}

static gboolean
parse_piece (JsonParser *self, const char *bytes, gsize length)
{
  gsize paired = count_paired (self, bytes, length);

  self->piece = bytes;
  self->counted = 0;
  self->silent += length;
  if (yajl_parse (self->handle, (const guchar *) bytes, paired) != yajl_status_ok)
    {
      count_lines (self, MIN (yajl_get_bytes_consumed (self->handle), paired));
      return self->failure == NULL && fail_syntax (self);
    }
  count_lines (self, paired);
  if (paired < length)
    return mr_fail (&self->failure, MR_ERROR_DAMAGED,
                    _ ("a string has half of a surrogate pair, which is no character. Mend it."));
  if (self->silent > MR_DOCUMENT_MAX_VALUE + 2 * PIECE)
    return mr_document_fail_long (&self->failure);
  return self->whole_depth == 0 || keep_whole (self, length);
}

static gboolean
end_document (JsonParser *self)
{
  if (self->depth > 0)
    return mr_fail (&self->failure, MR_ERROR_DAMAGED,
                    _ ("the JSON is cut off before its last bracket. Copy or export it again."));
  /* A line end finishes a number, and is a fault within any token that was left open. */
  if (!parse_piece (self, "\n", 1))
    return FALSE;
  self->line--;
  return self->has_value || self->by_lines
         || mr_fail (&self->failure, MR_ERROR_DAMAGED,
                     _ ("there is no JSON in it. A document without records still has “[]”."));
}

static gboolean
json_parser_feed (MrDocumentParser *parser, const char *bytes, gsize length, gboolean last,
                  GError **error)
{
  JsonParser *self = (JsonParser *) parser;
  gsize done = 0;
  gboolean well = TRUE;

  if (!self->started && length >= 2
      && ((guchar) *bytes >= 0xfe || bytes[0] == '\0' || bytes[1] == '\0'))
    well = mr_fail (&self->failure, MR_ERROR_DAMAGED,
                    _ ("the JSON is not in UTF-8. Save it so, or run “millrace reverse” with "
                       "“--encoding UTF-16”."));
  if (!self->started && length >= 3 && memcmp (bytes, BYTE_ORDER_MARK, 3) == 0)
    done = 3;
  self->started |= length > 0;
  for (; well && done < length; done += PIECE)
    well = parse_piece (self, bytes + done, MIN (length - done, PIECE));
  if (well && (!last || end_document (self)))
    return TRUE;
  g_propagate_prefixed_error (error, g_steal_pointer (&self->failure), _ ("line %lld: "),
                              (long long) self->line);
  return FALSE;
}

static void
json_parser_free (MrDocumentParser *parser)
{
  JsonParser *self = (JsonParser *) parser;

  for (guint i = 0; i < G_N_ELEMENTS (self->levels); i++)
    if (self->levels[i].key != NULL)
      g_string_free (self->levels[i].key, TRUE);
  g_clear_pointer (&self->handle, yajl_free);
  g_string_free (self->whole, TRUE);
  g_free (self);
}

MrDocumentParser *
mr_json_parser_new (gboolean by_lines, MrDocumentSink *sink)
{
  JsonParser *self = g_new0 (JsonParser, 1);

  self->parser = (MrDocumentParser){ json_parser_begin, json_parser_feed, json_parser_free,
                                     json_parser_get_line };
  self->sink = sink;
  self->by_lines = by_lines;
  self->whole = g_string_new (NULL);
  return &self->parser;
}
