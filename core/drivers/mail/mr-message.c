#include "drivers/mail/mr-message.h"

#include "drivers/collection/mr-html-text.h"
#include "mr-libgmime.h"

struct _MrMessage
{
  GMimeMessage *message;
  GPtrArray *strings;
  GArray *parties, *attachments; /* (nullable): until they are asked for */
};

static gpointer
start_library (gpointer unused)
{
  g_mime_init ();
  return NULL;
}

/* Returns: the parts that @part holds, or -1 if it is no multipart. */
static int
count_parts (GMimeObject *part)
{
  return G_TYPE_CHECK_INSTANCE_TYPE (part, g_mime_multipart_get_type ())
             ? g_mime_multipart_get_count ((GMimeMultipart *) part)
             : -1;
}

static gboolean
respell_word (const GMatchInfo *match, GString *out, gpointer data)
{
  g_autofree char *charset = g_match_info_fetch (match, 1);
  g_autofree char *encoded = g_match_info_fetch (match, 2);
  g_autofree char *padded = g_strconcat (encoded, &"==="[3 - (-strlen (encoded) & 3)], NULL);
  gsize length = 0;
  g_autofree guchar *bytes = g_base64_decode (padded, &length);

  g_string_append_printf (out, "=?%s?q?", charset);
  for (gsize i = 0; i < length; i++)
    g_string_append_printf (out, "=%02X", bytes[i]);
  g_string_append (out, "?=");
  return FALSE;
}

/* GMime 3.2 joins base64 words before it decodes them, and loses all that follows the first one
 * with padding. It is given such headers in the other encoding. */
static void
respell_headers (GMimeObject *object)
{
  GMimeHeaderList *headers = g_mime_object_get_header_list (object);

  for (int i = 0; i < g_mime_header_list_get_count (headers); i++)
    {
      GMimeHeader *header = g_mime_header_list_get_header_at (headers, i);
      const char *raw = g_mime_header_get_raw_value (header);
      const char *padding = raw != NULL ? strstr (raw, "=?=") : NULL;
      g_autoptr (GRegex) word = NULL;
      g_autofree char *respelled = NULL;

      if (padding == NULL || strstr (padding + 2, "=?") == NULL)
        continue;
      word = g_regex_new ("=\\?([^?\\s]+)\\?[bB]\\?([A-Za-z0-9+/]+)=*\\?=", G_REGEX_RAW, 0, NULL);
      respelled = g_regex_replace_eval (word, raw, -1, 0, 0, respell_word, NULL, NULL);
      if (respelled != NULL)
        g_mime_header_set_raw_value (header, respelled);
    }
  for (int i = 0; i < count_parts (object); i++)
    respell_headers (g_mime_multipart_get_part ((GMimeMultipart *) object, i));
}

MrMessage *
mr_message_new (GByteArray *bytes, GError **error)
{
  static GOnce started = G_ONCE_INIT;
  GMimeStream *stream;
  GMimeParser *parser;
  GMimeMessage *message;
  MrMessage *self;

  if (!mr_library_require (MR_LIBGMIME, _ ("Reading mail"), error))
    return NULL;
  g_once (&started, start_library, NULL);
  stream = g_mime_stream_mem_new_with_byte_array (bytes);
  g_mime_stream_mem_set_owner ((GMimeStreamMem *) stream, FALSE);
  parser = g_mime_parser_new_with_stream (stream);
  /* The parts then point into the bytes, and are not copied. */
  g_mime_parser_set_persist_stream (parser, TRUE);
  message = g_mime_parser_construct_message (parser, NULL);
  g_object_unref (parser);
  g_object_unref (stream);
  if (message == NULL)
    return mr_fail_null (error, MR_ERROR_DAMAGED,
                         _ ("it does not start with the headers of a mail. Mend it, or move it out "
                            "of the mailbox."));
  respell_headers ((GMimeObject *) message);
  if (g_mime_message_get_mime_part (message) != NULL)
    respell_headers (g_mime_message_get_mime_part (message));
  self = g_new (MrMessage, 1);
  *self = (MrMessage){ message, g_ptr_array_new_with_free_func (g_free) };
  return self;
}

void
mr_message_free (MrMessage *self)
{
  g_clear_pointer (&self->parties, g_array_unref);
  g_clear_pointer (&self->attachments, g_array_unref);
  g_ptr_array_unref (self->strings);
  g_object_unref (self->message);
  g_free (self);
}

static const char *
mend (MrMessage *self, const char *text)
{
  if (text == NULL || g_utf8_validate (text, -1, NULL))
    return text;
  g_ptr_array_add (self->strings, g_utf8_make_valid (text, -1));
  return self->strings->pdata[self->strings->len - 1];
}

const char *
mr_message_keep (MrMessage *self, char *text)
{
  g_ptr_array_add (self->strings, text);
  return mend (self, text);
}

const char *
mr_message_get_header (MrMessage *self, const char *name)
{
  return mend (self, g_mime_object_get_header ((GMimeObject *) self->message, name));
}

const char *
mr_message_get_subject (MrMessage *self)
{
  return mend (self, g_mime_message_get_subject (self->message));
}

const char *
mr_message_get_id (MrMessage *self)
{
  return mend (self, g_mime_message_get_message_id (self->message));
}

const char *
mr_message_get_reference (MrMessage *self, const char *name)
{
  const char *header = mr_message_get_header (self, name);
  /* Old programs put words before the id. */
  const char *start = header != NULL ? strchr (header, '<') : NULL;
  GMimeReferences *ids = start != NULL ? g_mime_references_parse (NULL, start) : NULL;
  char *first;

  if (ids == NULL)
    return NULL;
  first = g_mime_references_length (ids) > 0 ? g_strdup (g_mime_references_get_message_id (ids, 0))
                                             : NULL;
  g_mime_references_free (ids);
  return mr_message_keep (self, first);
}

gboolean
mr_message_get_time (MrMessage *self, gint64 *out_seconds)
{
  GDateTime *time = g_mime_message_get_date (self->message);

  if (time != NULL)
    *out_seconds = g_date_time_to_unix (time);
  return time != NULL;
}

static void
add_parties (MrMessage *self, const char *role, InternetAddressList *list)
{
  for (int i = 0; list != NULL && i < internet_address_list_length (list); i++)
    {
      InternetAddress *each = internet_address_list_get_address (list, i);
      const char *name = internet_address_get_name (each);
      MrParty party = { role, name != NULL && *name != '\0' ? mend (self, name) : NULL };

      if (G_TYPE_CHECK_INSTANCE_TYPE (each, internet_address_group_get_type ()))
        {
          add_parties (self, role,
                       internet_address_group_get_members ((InternetAddressGroup *) each));
          continue;
        }
      party.address = mr_message_keep (
          self, g_ascii_strdown (
                    internet_address_mailbox_get_addr ((InternetAddressMailbox *) each), -1));
      g_array_append_val (self->parties, party);
    }
}

const GArray *
mr_message_get_parties (MrMessage *self)
{
  static const struct
  {
    const char *role;
    GMimeAddressType type;
  } roles[] = {
    { "from", GMIME_ADDRESS_TYPE_FROM },
    { "to", GMIME_ADDRESS_TYPE_TO },
    { "cc", GMIME_ADDRESS_TYPE_CC },
    { "bcc", GMIME_ADDRESS_TYPE_BCC },
    { "reply-to", GMIME_ADDRESS_TYPE_REPLY_TO },
  };

  if (self->parties != NULL)
    return self->parties;
  self->parties = g_array_new (FALSE, FALSE, sizeof (MrParty));
  for (gsize i = 0; i < G_N_ELEMENTS (roles); i++)
    add_parties (self, roles[i].role, g_mime_message_get_addresses (self->message, roles[i].type));
  return self->parties;
}

static gboolean
has_type (GMimeObject *part, const char *type, const char *subtype)
{
  return g_mime_content_type_is_type (g_mime_object_get_content_type (part), type, subtype);
}

static const char *
get_file_name (GMimeObject *part)
{
  const char *name = g_mime_object_get_content_disposition_parameter (part, "filename");

  return name != NULL ? name : g_mime_object_get_content_type_parameter (part, "name");
}

static gboolean
is_attached (GMimeObject *part)
{
  const char *disposition = g_mime_object_get_disposition (part);

  return (disposition != NULL && g_ascii_strcasecmp (disposition, "attachment") == 0)
         || get_file_name (part) != NULL || has_type (part, "message", "rfc822");
}

/* GMime bounds the depth of parts. */
static void
add_attachments (MrMessage *self, GMimeObject *part)
{
  int n_parts = count_parts (part);

  for (int i = 0; i < n_parts; i++)
    add_attachments (self, g_mime_multipart_get_part ((GMimeMultipart *) part, i));
  if (n_parts < 0 && is_attached (part))
    {
      g_autofree char *type =
          g_mime_content_type_get_mime_type (g_mime_object_get_content_type (part));
      MrAttachment attachment = { mend (self, get_file_name (part)),
                                  mr_message_keep (self, g_ascii_strdown (type, -1)) };

      g_array_append_val (self->attachments, attachment);
    }
}

const GArray *
mr_message_get_attachments (MrMessage *self)
{
  GMimeObject *body = g_mime_message_get_mime_part (self->message);

  if (self->attachments != NULL)
    return self->attachments;
  self->attachments = g_array_new (FALSE, FALSE, sizeof (MrAttachment));
  if (body != NULL)
    add_attachments (self, body);
  return self->attachments;
}

static char *
convert (const GByteArray *bytes, const char *charset, const MrDatastore *table, GError **error)
{
  const char *chosen = mr_object_get (table, "encoding");
  /* US-ASCII is what MIME takes a part for that names nothing. */
  gboolean named = charset != NULL && g_ascii_strcasecmp (charset, "us-ascii") != 0;
  const char *from = named            ? g_mime_charset_iconv_name (charset)
                     : chosen != NULL ? chosen
                                      : "UTF-8";
  gsize length = 0;
  g_autofree char *text = g_convert (bytes->len > 0 ? (const char *) bytes->data : "", bytes->len,
                                     "UTF-8", from, NULL, &length, NULL);
  g_autofree char *shown = text == NULL ? g_utf8_make_valid (named ? charset : from, -1) : NULL;

  /* A NUL would end the text. */
  if (text != NULL)
    return g_utf8_make_valid (text, (gssize) length);
  return mr_fail_null (
      error, MR_ERROR_DAMAGED,
      named ? _ ("its text is not in “%s”, as it says. Mend it, or move it out of the mailbox; the "
                 "“encoding” property of datastore “%s” is only for text that names none.")
            : _ ("its text is not in “%s”, and names no character set. Set the “encoding” property "
                 "of datastore “%s” to the one it has, such as windows-1252."),
      shown, table->object.name);
}

static char *
decode (GMimeObject *part, const MrDatastore *table, GError **error)
{
  GMimeDataWrapper *content = g_mime_part_get_content ((GMimePart *) part);
  GMimeStream *stream = g_mime_stream_mem_new ();
  char *text;

  if (content != NULL)
    g_mime_data_wrapper_write_to_stream (content, stream);
  text = convert (g_mime_stream_mem_get_byte_array ((GMimeStreamMem *) stream),
                  g_mime_object_get_content_type_parameter (part, "charset"), table, error);
  g_object_unref (stream);
  if (text != NULL)
    mr_text_unify_line_ends (text);
  return text;
}

static gboolean
is_blank (const char *text)
{
  return text == NULL || text[strspn (text, " \t\n")] == '\0';
}

/* Returns: (transfer full) (nullable). Alternatives come plainest first, so the first with any text
 * counts. Other parts follow each other, as where text goes on after a picture. */
static char *
dup_text (GMimeObject *part, const MrDatastore *table, GError **failure)
{
  int n_parts = count_parts (part);
  gboolean alternatives = has_type (part, "multipart", "alternative");
  GString *joined = NULL;

  if (n_parts < 0)
    {
      gboolean html = has_type (part, "text", "html");
      g_autofree char *text = NULL;

      if (is_attached (part) || !G_TYPE_CHECK_INSTANCE_TYPE (part, g_mime_part_get_type ())
          || !(html || has_type (part, "text", "plain")))
        return NULL;
      text = decode (part, table, failure);
      return html && text != NULL ? mr_html_to_text (text, NULL) : g_steal_pointer (&text);
    }
  for (int i = 0; i < n_parts && *failure == NULL && !(alternatives && joined != NULL); i++)
    {
      g_autofree char *text =
          dup_text (g_mime_multipart_get_part ((GMimeMultipart *) part, i), table, failure);

      if (is_blank (text))
        continue;
      joined = joined != NULL ? g_string_append_c (joined, '\n') : g_string_new (NULL);
      g_string_append (joined, text);
    }
  return joined != NULL ? g_string_free (joined, FALSE) : NULL;
}

gboolean
mr_message_get_text (MrMessage *self, const MrDatastore *table, const char **out_text,
                     GError **error)
{
  GMimeObject *body = g_mime_message_get_mime_part (self->message);
  GError *failure = NULL;

  *out_text = body != NULL ? mr_message_keep (self, dup_text (body, table, &failure)) : NULL;
  if (failure == NULL)
    return TRUE;
  g_propagate_error (error, failure);
  return FALSE;
}
