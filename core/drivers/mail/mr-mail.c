#include "drivers/mail/mr-mail.h"

#include "drivers/collection/mr-collection.h"
#include "drivers/mail/mr-mail-store.h"
#include "drivers/mail/mr-message.h"

#include <fnmatch.h>

/* Each table starts with these. */
enum
{
  FOLDER,
  ID,
  MESSAGE_ID,
  N_SHARED,
};

enum
{
  SENT_AT = N_SHARED,
  FROM_NAME,
  FROM_ADDRESS,
  TO_ADDRESSES,
  CC_ADDRESSES,
  SUBJECT,
  IN_REPLY_TO,
  THREAD_ID,
  DATE_HEADER,
  FLAGS,
  SIZE,
  ATTACHMENTS,
  TEXT,
};

/* The tables with several rows for a message. */
enum
{
  NUMBER = N_SHARED,
  DETAILS,
};

#define SHARED_COLUMNS                                                                             \
  [FOLDER] = { "folder", MR_KIND_TEXT, TRUE }, [ID] = { "id", MR_KIND_TEXT, TRUE },                \
  [MESSAGE_ID] = { "message_id", MR_KIND_TEXT }

static const MrCollectionColumn message_columns[] = {
  SHARED_COLUMNS,
  [SENT_AT] = { "sent_at", MR_KIND_TIMESTAMPTZ },
  [FROM_NAME] = { "from_name", MR_KIND_TEXT },
  [FROM_ADDRESS] = { "from_address", MR_KIND_TEXT },
  [TO_ADDRESSES] = { "to_addresses", MR_KIND_TEXT },
  [CC_ADDRESSES] = { "cc_addresses", MR_KIND_TEXT },
  [SUBJECT] = { "subject", MR_KIND_TEXT },
  [IN_REPLY_TO] = { "in_reply_to", MR_KIND_TEXT },
  [THREAD_ID] = { "thread_id", MR_KIND_TEXT },
  [DATE_HEADER] = { "date_header", MR_KIND_TEXT },
  [FLAGS] = { "flags", MR_KIND_TEXT, TRUE },
  [SIZE] = { "size", MR_KIND_INTEGER, TRUE },
  [ATTACHMENTS] = { "attachments", MR_KIND_TEXT },
  [TEXT] = { "text", MR_KIND_TEXT },
  { NULL },
};

static const MrCollectionColumn address_columns[] = {
  SHARED_COLUMNS,
  [NUMBER] = { "number", MR_KIND_INTEGER, TRUE },
  { "role", MR_KIND_TEXT, TRUE },
  { "name", MR_KIND_TEXT },
  { "address", MR_KIND_TEXT, TRUE },
  { NULL },
};

static const MrCollectionColumn attachment_columns[] = {
  SHARED_COLUMNS,
  [NUMBER] = { "number", MR_KIND_INTEGER, TRUE },
  { "name", MR_KIND_TEXT },
  { "content_type", MR_KIND_TEXT, TRUE },
  { NULL },
};

typedef struct _Scan Scan;
/* Fills @row with the message's row number @index. Returns: FALSE if it has no more. */
typedef gboolean (*RowFunc) (Scan *self, guint index, MrValue *row);

struct _Scan
{
  MrScan scan;
  const MrScanOrder *order;
  RowFunc fill;
  MrMailFile *file;
  const MrStoredMessage *stored;
  MrMessage *message; /* (nullable) */
  guint index;
  MrScratch time;
  const char *text; /* (nullable): that of the message, if it is wanted */
};

static gboolean
uses (const MrScanOrder *order, guint column)
{
  return (order->used & 1U << column) != 0;
}

static void
add_item (GString **list, const char *separator, const char *item)
{
  *list = *list != NULL ? g_string_append (*list, separator) : g_string_new (NULL);
  g_string_append (*list, item);
}

static MrValue
finish_list (Scan *self, GString *list)
{
  return mr_value_text (list != NULL ? mr_message_keep (self->message, g_string_free (list, FALSE))
                                     : NULL);
}

static gboolean
header_has (MrMessage *message, const char *header, char letter)
{
  const char *value = mr_message_get_header (message, header);

  return value != NULL && strchr (value, letter) != NULL;
}

static MrValue
make_flags (Scan *self)
{
  /* Maildir's letter, and how other stores say the same in their headers. */
  static const struct
  {
    const char *word;
    char letter;
    const char *header;
    char header_letter;
    guint mozilla_bit;
  } flags[] = {
    { "draft", 'D', "X-Status", 'T', 0 }, { "flagged", 'F', "X-Status", 'F', 0x4 },
    { "passed", 'P', NULL, 0, 0x1000 },   { "replied", 'R', "X-Status", 'A', 0x2 },
    { "seen", 'S', "Status", 'R', 0x1 },  { "trashed", 'T', "X-Status", 'D', 0x8 },
  };
  const char *mozilla = mr_message_get_header (self->message, "X-Mozilla-Status");
  guint64 bits = mozilla != NULL ? g_ascii_strtoull (mozilla, NULL, 16) : 0;
  GString *list = NULL;

  for (gsize i = 0; i < G_N_ELEMENTS (flags); i++)
    if (self->stored->flags != NULL
            ? strchr (self->stored->flags, flags[i].letter) != NULL
            : (bits & flags[i].mozilla_bit) != 0
                  || (flags[i].header != NULL
                      && header_has (self->message, flags[i].header, flags[i].header_letter)))
      add_item (&list, " ", flags[i].word);
  return list != NULL ? finish_list (self, list) : mr_value_text ("");
}

static void
fill_parties (Scan *self, MrValue *row)
{
  const GArray *parties = mr_message_get_parties (self->message);
  GString *to = NULL, *cc = NULL;

  for (guint i = 0; i < parties->len; i++)
    {
      const MrParty *party = &g_array_index (parties, MrParty, i);

      if (i == 0 && g_str_equal (party->role, "from"))
        {
          row[FROM_NAME] = mr_value_text (party->name);
          row[FROM_ADDRESS] = mr_value_text (party->address);
        }
      else if (g_str_equal (party->role, "to"))
        add_item (&to, ", ", party->address);
      else if (g_str_equal (party->role, "cc"))
        add_item (&cc, ", ", party->address);
    }
  row[TO_ADDRESSES] = finish_list (self, to);
  row[CC_ADDRESSES] = finish_list (self, cc);
}

static MrValue
make_attachment_names (Scan *self)
{
  const GArray *attachments = mr_message_get_attachments (self->message);
  GString *names = NULL;

  for (guint i = 0; i < attachments->len; i++)
    if (g_array_index (attachments, MrAttachment, i).name != NULL)
      add_item (&names, "\n", g_array_index (attachments, MrAttachment, i).name);
  return finish_list (self, names);
}

static gboolean
fill_message (Scan *self, guint index, MrValue *row)
{
  MrMessage *message = self->message;
  const char *parent, *first;
  gint64 seconds;

  if (index > 0)
    return FALSE;
  parent = mr_message_get_reference (message, "In-Reply-To");
  first = uses (self->order, THREAD_ID) ? mr_message_get_reference (message, "References") : NULL;
  if (mr_message_get_time (message, &seconds))
    row[SENT_AT] = mr_collection_make_time (seconds, 0, &self->time);
  fill_parties (self, row);
  row[SUBJECT] = mr_value_text (mr_message_get_subject (message));
  row[IN_REPLY_TO] = mr_value_text (parent);
  row[THREAD_ID] = mr_value_text (first != NULL    ? first
                                  : parent != NULL ? parent
                                                   : mr_message_get_id (message));
  row[DATE_HEADER] = mr_value_text (mr_message_get_header (message, "Date"));
  row[SIZE] = mr_value_integer (self->stored->size);
  if (uses (self->order, FLAGS))
    row[FLAGS] = make_flags (self);
  if (uses (self->order, ATTACHMENTS))
    row[ATTACHMENTS] = make_attachment_names (self);
  row[TEXT] = mr_value_text (self->text);
  return TRUE;
}

static gboolean
fill_address (Scan *self, guint index, MrValue *row)
{
  const GArray *parties = mr_message_get_parties (self->message);

  if (index == parties->len)
    return FALSE;
  row[NUMBER] = mr_value_integer (index + 1);
  row[DETAILS] = mr_value_text (g_array_index (parties, MrParty, index).role);
  row[DETAILS + 1] = mr_value_text (g_array_index (parties, MrParty, index).name);
  row[DETAILS + 2] = mr_value_text (g_array_index (parties, MrParty, index).address);
  return TRUE;
}

static gboolean
fill_attachment (Scan *self, guint index, MrValue *row)
{
  const GArray *attachments = mr_message_get_attachments (self->message);

  if (index == attachments->len)
    return FALSE;
  row[NUMBER] = mr_value_integer (index + 1);
  row[DETAILS] = mr_value_text (g_array_index (attachments, MrAttachment, index).name);
  row[DETAILS + 1] = mr_value_text (g_array_index (attachments, MrAttachment, index).type);
  return TRUE;
}

static gboolean
scan_next (MrScan *scan, MrValue *row, gboolean *out_ended, GError **error)
{
  Scan *self = (Scan *) scan;

  while (self->message == NULL || !self->fill (self, self->index++, row))
    {
      g_clear_pointer (&self->message, mr_message_free);
      if (!mr_check_cancelled (self->order->session->cancellable, error)
          || !mr_mail_file_next (self->file, &self->stored, error))
        return FALSE;
      if ((*out_ended = self->stored == NULL))
        return TRUE;
      self->index = 0;
      self->message = mr_message_new (self->stored->bytes, error);
      if (self->message == NULL
          || (self->fill == fill_message && uses (self->order, TEXT)
              && !mr_message_get_text (self->message, self->order->table, &self->text, error)))
        {
          g_prefix_error (error, _ ("Cannot read message %u of “%s”: "), self->stored->number,
                          self->order->path);
          return FALSE;
        }
    }
  row[FOLDER] = mr_value_text (self->stored->folder);
  row[ID] = mr_value_text (self->stored->id);
  row[MESSAGE_ID] = mr_value_text (mr_message_get_id (self->message));
  return TRUE;
}

static void
scan_free (MrScan *scan)
{
  Scan *self = (Scan *) scan;

  g_clear_pointer (&self->message, mr_message_free);
  mr_mail_file_free (self->file);
  g_free (self);
}

static MrScan *
scan_new (const MrScanOrder *order, RowFunc fill, gboolean whole, gboolean sized, GError **error)
{
  MrMailFile *file =
      mr_mail_file_open (order->session->location->address, order->path, whole, sized, error);
  Scan *self;

  if (file == NULL)
    return NULL;
  self = g_new (Scan, 1);
  *self = (Scan){ { scan_next, scan_free }, order, fill, file };
  return &self->scan;
}

static MrScan *
scan_messages (const MrScanOrder *order, GError **error)
{
  return scan_new (order, fill_message, uses (order, TEXT) || uses (order, ATTACHMENTS),
                   uses (order, SIZE), error);
}

static MrScan *
scan_addresses (const MrScanOrder *order, GError **error)
{
  return scan_new (order, fill_address, FALSE, FALSE, error);
}

static MrScan *
scan_attachments (const MrScanOrder *order, GError **error)
{
  return scan_new (order, fill_attachment, TRUE, FALSE, error);
}

static const MrCollectionTable tables[] = {
  { "messages", message_columns, "folder, id", scan_messages },
  { "addresses", address_columns, "folder, id, number", scan_addresses },
  { "attachments", attachment_columns, "folder, id, number", scan_attachments },
};

static const MrCollectionTable *
find_table (const MrDatastore *datastore, GError **error)
{
  for (gsize i = 0; i < G_N_ELEMENTS (tables); i++)
    if (g_ascii_strcasecmp (tables[i].name, mr_datastore_get_resource (datastore)) == 0)
      return &tables[i];
  return mr_fail_null (error, MR_ERROR_NOT_FOUND,
                       _ ("A mailbox has no table “%s”. Set the resource of datastore “%s” to "
                          "messages, addresses or attachments."),
                       mr_datastore_get_resource (datastore), datastore->object.name);
}

static MrSession *
mail_open (const MrLocation *location, MrAccess access, GCancellable *cancellable, GError **error)
{
  static const MrCollection collection = { &mr_mail_driver, find_table, mr_mail_find_files };

  return mr_collection_open (&collection, location, access, cancellable, error);
}

static GPtrArray *
mail_list (MrSession *session, const char *pattern, GError **error)
{
  const char *root = session->location->address;
  g_autoptr (GPtrArray) paths = mr_mail_find_files (root, NULL, error);
  GPtrArray *datastores;

  if (paths == NULL)
    return NULL;
  datastores = g_ptr_array_new_with_free_func (mr_object_unref);
  for (gsize i = 0; i < G_N_ELEMENTS (tables); i++)
    if (pattern == NULL || fnmatch (pattern, tables[i].name, FNM_CASEFOLD) == 0)
      g_ptr_array_add (datastores,
                       mr_datastore_new (session->location->connection, tables[i].name));
  return datastores;
}

static const MrPropertySpec *
mail_adapt_property (const MrDatastore *datastore, const MrPropertySpec *spec)
{
  return g_str_equal (spec->name, "encoding") ? spec
                                              : mr_collection_adapt_property (datastore, spec);
}

const MrDriver mr_mail_driver = {
  .technology = "mail",
  .title = N_ ("Mailbox"),
  .open = mail_open,
  .list = mail_list,
  .adapt_property = mail_adapt_property,
  .takes_file = TRUE,
  MR_COLLECTION_CALLS,
};
