#include "drivers/mail/mr-mail-store.h"

#include "base/mr-names.h"
#include "drivers/collection/mr-collection.h"
#include "drivers/collection/mr-walk.h"
#include "drivers/file/mr-folder.h"
#include "drivers/file/mr-input.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#define SEPARATOR "From "
#define INBOX "INBOX"
/* A longer line is handed on in pieces. */
#define BUFFER (32 << 10)

static gboolean
has_folder (const char *parent, const char *name)
{
  g_autofree char *path = g_build_filename (parent, name, NULL);

  return g_file_test (path, G_FILE_TEST_IS_DIR);
}

static gboolean
is_maildir (const char *folder)
{
  return has_folder (folder, "cur") && has_folder (folder, "new");
}

/* Returns: (transfer full) (nullable): the Maildir below @root that the file at @path is in. */
static char *
dup_maildir (const char *root, const char *path)
{
  g_autofree char *parent = g_path_get_dirname (path);
  g_autofree char *maildir = g_path_get_dirname (parent);

  return (g_str_has_suffix (parent, "/cur") || g_str_has_suffix (parent, "/new"))
                 && g_str_has_prefix (maildir, root) && is_maildir (maildir)
             ? g_steal_pointer (&maildir)
             : NULL;
}

/* Returns: (transfer full): the part of a Maildir file's name that stays when its flags change. */
static char *
dup_unique_name (const char *path)
{
  const char *name = strrchr (path, '/') + 1;

  return g_strndup (name, strcspn (name, ":"));
}

static gboolean
enters_nothing (MrWalk *walk, const char *parent, const char *name)
{
  return FALSE;
}

static gboolean
add_file (MrWalk *walk, const char *path, GError **error)
{
  g_ptr_array_add (walk->found, g_strdup (path));
  return TRUE;
}

/* Returns: (transfer full): the path of each message, by its unique name. Messages move from new to
 * cur, so in this order none is missed, and one that is met twice has its later path. */
static GHashTable *
list_maildir (const char *maildir, GError **error)
{
  g_autoptr (GPtrArray) paths = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *fresh = g_build_filename (maildir, "new", NULL);
  g_autofree char *current = g_build_filename (maildir, "cur", NULL);
  MrWalk walk = { enters_nothing, add_file, paths };
  GHashTable *messages;

  if (!mr_walk (&walk, fresh, error) || !mr_walk (&walk, current, error))
    return NULL;
  messages = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  for (guint i = 0; i < paths->len; i++)
    {
      char *path = g_steal_pointer (&paths->pdata[i]);

      g_hash_table_insert (messages, dup_unique_name (path), path);
    }
  return messages;
}

/* Notes Maildirs, whose own folders are listed apart. Maildir++ hides its subfolders. */
static gboolean
enters (MrWalk *walk, const char *parent, const char *name)
{
  static const char *const own[] = { "cur", "new", "tmp", NULL };
  g_autofree char *path = g_build_filename (parent, name, NULL);
  GHashTable *maildirs = (GHashTable *) walk->data;

  /* With one of the two missing, listing it fails, as it should. */
  if (g_str_equal (name, "cur") || (g_str_equal (name, "new") && has_folder (parent, "tmp")))
    g_hash_table_add (maildirs, g_strdup (parent));
  if (g_strv_contains (own, name) && has_folder (parent, "cur"))
    return FALSE;
  return *name != '.' || has_folder (parent, "cur") || has_folder (path, "cur");
}

/* Mail programs give their mbox files no extension, and keep indexes beside them. */
static gboolean
visit (MrWalk *walk, const char *path, GError **error)
{
  char head[sizeof SEPARATOR] = "";
  FILE *file;

  if (mr_path_has_extension (path, ".eml") || mr_path_has_extension (path, ".mbox")
      || mr_path_has_extension (path, ".mbx"))
    return add_file (walk, path, error);
  if ((file = fopen (path, "rbe")) == NULL)
    return errno == ENOENT || mr_fail_unreadable (path, error);
  if (fread (head, 1, strlen (SEPARATOR), file) < strlen (SEPARATOR) && ferror (file))
    {
      mr_fail_unreadable (path, error);
      fclose (file);
      return FALSE;
    }
  fclose (file);
  return !g_str_equal (head, SEPARATOR) || add_file (walk, path, error);
}

GPtrArray *
mr_mail_find_files (const char *root, const MrDatastore *table, GError **error)
{
  g_autoptr (GPtrArray) found = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GHashTable) maildirs = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  GHashTableIter each, message;
  gpointer path;

  if (g_file_test (root, G_FILE_TEST_IS_REGULAR))
    g_ptr_array_add (found, g_strdup (root));
  else if (!mr_walk (&(MrWalk){ enters, visit, found, maildirs }, root, error))
    return NULL;
  if (found->len == 0 && g_hash_table_size (maildirs) == 0)
    return mr_fail_null (error, MR_ERROR_NOT_FOUND,
                         _ ("The folder “%s” has no mbox file, Maildir or .eml file. Check the "
                            "connection’s URL."),
                         root);

  for (g_hash_table_iter_init (&each, maildirs); g_hash_table_iter_next (&each, &path, NULL);)
    {
      g_autoptr (GHashTable) messages = list_maildir (path, error);

      if (messages == NULL)
        return NULL;
      g_hash_table_iter_init (&message, messages);
      while (g_hash_table_iter_next (&message, NULL, &path))
        g_ptr_array_add (found, g_strdup (path));
    }
  return mr_collection_finish_paths (g_steal_pointer (&found), error);
}

struct _MrMailFile
{
  char *path;
  gboolean is_mbox, whole, sized;
  MrInput *input;     /* NULL once it has ended */
  gboolean exhausted; /* there is no further message */
  GHashTable *copies; /* the id of an mbox's message -> how many have had it */
  MrStoredMessage message;
  gboolean mid_line; /* the last piece did not end its line */
  gsize start, end;  /* the bytes of @buffer that are not yet taken */
  char buffer[BUFFER + MR_INPUT_MIN_READ];
};

typedef struct
{
  const char *text;
  gsize length; /* with its line feed; 0 at the end */
  gboolean starts;
} Line;

static gboolean
read_line (MrMailFile *self, Line *out, GError **error)
{
  const char *feed;

  while ((feed = memchr (self->buffer + self->start, '\n', self->end - self->start)) == NULL
         && self->input != NULL && self->end - self->start < BUFFER)
    {
      gssize got;

      memmove (self->buffer, self->buffer + self->start, self->end - self->start);
      self->end -= self->start;
      self->start = 0;
      got = mr_input_read (self->input, self->buffer + self->end, sizeof self->buffer - self->end,
                           error);
      if (got < 0)
        {
          g_prefix_error (error, "%s: ", self->path);
          return FALSE;
        }
      if (got == 0)
        g_clear_pointer (&self->input, mr_input_free);
      self->end += (gsize) got;
    }
  out->text = self->buffer + self->start;
  out->length = feed != NULL ? (gsize) (feed - out->text) + 1 : self->end - self->start;
  out->starts = !self->mid_line;
  self->mid_line = feed == NULL;
  self->start += out->length;
  return TRUE;
}

static gboolean
has_from_at (const Line *line, gsize offset)
{
  return line->starts && line->length >= offset + strlen (SEPARATOR)
         && memcmp (line->text + offset, SEPARATOR, strlen (SEPARATOR)) == 0;
}

/* Some programs leave "From " in a body unescaped, so the line must go on as a separator does: with
 * a sender and a date. */
static gboolean
is_separator (const Line *line)
{
  static GRegex *regex;

  if (!has_from_at (line, 0))
    return FALSE;
  if (g_once_init_enter (&regex))
    g_once_init_leave (&regex,
                       g_regex_new ("^From (-?\\s*$|(\".*\"\\S*|\\S+( at \\S+)?)? +\\w{3},? +"
                                    "(\\w{3} +\\d\\d?|\\d\\d? \\w{3} \\d{4}) +\\d\\d?:\\d\\d)",
                                    G_REGEX_RAW, 0, NULL));
  return g_regex_match_full (regex, line->text, (gssize) line->length, 0, 0, NULL, NULL);
}

static gboolean
is_blank (const Line *line)
{
  return line->starts && line->length > 0 && line->length <= 2
         && memcmp (line->text, &"\r\n"[2 - line->length], line -> length) == 0;
}

/* An mbox puts one more > before each line of a message that starts with any > and "From ". */
static void
unescape (Line *line)
{
  gsize n = 0;

  while (n < line->length && line->text[n] == '>')
    n++;
  if (n > 0 && has_from_at (line, n))
    {
      line->text++;
      line->length--;
    }
}

static gboolean
skip_first_separator (MrMailFile *self, GError **error)
{
  Line line;

  do
    if (!read_line (self, &line, error))
      return FALSE;
  while (is_blank (&line));
  self->exhausted = line.length == 0;
  return self->exhausted || is_separator (&line)
         || mr_fail (error, MR_ERROR_DAMAGED,
                     _ ("“%s” is no mbox file: it does not start with “From”, a sender and a date. "
                        "Move it, or name it .eml if it is a single message."),
                     self->path);
}

/* Old Macintosh programs end lines with CR alone, which would read as one long header. */
static void
mend_line_ends (GByteArray *bytes)
{
  if (bytes->len == 0 || memchr (bytes->data, '\n', bytes->len) != NULL)
    return;
  for (guint i = 0; i < bytes->len; i++)
    if (bytes->data[i] == '\r')
      bytes->data[i] = '\n';
}

/* Positions shift as mail is deleted, and mail programs add headers of their own, so an id is made
 * of those that a sender wrote. */
static void
identify (MrMailFile *self)
{
  static const char *const lasting[] = { "message-id:", "date:", "from:", "subject:" };
  g_autoptr (GChecksum) checksum = g_checksum_new (G_CHECKSUM_SHA256);
  const GByteArray *bytes = self->message.bytes;
  gboolean counts = FALSE;
  char *digest;
  guint n;

  for (gsize at = 0, length; at < bytes->len; at += length)
    {
      const char *line = (const char *) bytes->data + at;
      const char *feed = memchr (line, '\n', bytes->len - at);
      gsize visible = length = feed != NULL ? (gsize) (feed + 1 - line) : bytes->len - at;

      if (*line == '\r' || *line == '\n')
        break;
      counts &= *line == ' ' || *line == '\t';
      for (gsize i = 0; i < G_N_ELEMENTS (lasting); i++)
        counts |= length >= strlen (lasting[i])
                  && g_ascii_strncasecmp (line, lasting[i], strlen (lasting[i])) == 0;
      while (visible > 0 && g_ascii_isspace (line[visible - 1]))
        visible--;
      if (counts)
        g_checksum_update (checksum, (const guchar *) line, (gssize) visible);
    }
  digest = g_strndup (g_checksum_get_string (checksum), 16);
  n = GPOINTER_TO_UINT (g_hash_table_lookup (self->copies, digest)) + 1;
  g_free (self->message.id);
  self->message.id = n > 1 ? g_strdup_printf ("%s-%u", digest, n) : g_strdup (digest);
  g_hash_table_insert (self->copies, digest, GUINT_TO_POINTER (n));
}

gboolean
mr_mail_file_next (MrMailFile *self, const MrStoredMessage **out_message, GError **error)
{
  MrStoredMessage *message = &self->message;
  gboolean in_body = FALSE;
  gsize blank = 0;
  Line line;

  *out_message = NULL;
  if (self->is_mbox && message->number == 0 && !skip_first_separator (self, error))
    return FALSE;
  if (self->exhausted)
    return TRUE;
  g_byte_array_set_size (message->bytes, 0);
  message->size = 0;
  message->number++;

  for (;;)
    {
      if (!read_line (self, &line, error))
        return FALSE;
      self->exhausted =
          line.length == 0 || (in_body && !self->is_mbox && !self->whole && !self->sized);
      if (self->exhausted || (self->is_mbox && is_separator (&line)))
        break;
      if (self->is_mbox)
        unescape (&line);
      if (self->whole || !in_body)
        g_byte_array_append (message->bytes, (const guint8 *) line.text, (guint) line.length);
      if (message->bytes->len > MR_MAIL_MAX_BYTES)
        return mr_fail (error, MR_ERROR_LIMIT,
                        _ ("Message %u of “%s” has more than %d MB. Move it out of the mailbox."),
                        message->number, self->path, MR_MAIL_MAX_BYTES >> 20);
      message->size += (gint64) line.length;
      blank = is_blank (&line) ? line.length : 0;
      in_body |= blank > 0;
    }
  /* The blank line before a separator is the mbox's own. */
  if (self->is_mbox)
    message->size -= (gint64) blank;
  g_byte_array_set_size (message->bytes, (guint) MIN (message->bytes->len, message->size));
  mend_line_ends (message->bytes);
  if (self->is_mbox)
    identify (self);
  *out_message = message;
  return TRUE;
}

/* A mail program renames a message as it is read or flagged. */
static gboolean
follow_rename (MrMailFile *self, const char *maildir, GError **error)
{
  g_autoptr (GHashTable) messages = list_maildir (maildir, error);
  const char *path = messages != NULL ? g_hash_table_lookup (messages, self->message.id) : NULL;

  if (messages != NULL && path == NULL)
    return mr_fail (error, MR_ERROR_BUSY,
                    _ ("The message “%s” went away while its mailbox was being read. Run again."),
                    self->path);
  if (path != NULL)
    mr_set_string (&self->path, path);
  return path != NULL;
}

static char *
name_folder (const char *root, const char *folder)
{
  const char *below = mr_path_below (root, folder);

  return g_strdup (*below == '\0' ? INBOX : below + (*below == '.'));
}

static gboolean
locate (MrMailFile *self, const char *root, GError **error)
{
  MrStoredMessage *message = &self->message;
  g_autofree char *maildir = dup_maildir (root, self->path);
  g_autofree char *parent = g_path_get_dirname (self->path);
  gboolean alone = g_str_equal (root, self->path);

  if (maildir != NULL)
    {
      const char *info;

      message->folder = name_folder (root, maildir);
      message->id = dup_unique_name (self->path);
      if (!g_file_test (self->path, G_FILE_TEST_EXISTS) && !follow_rename (self, maildir, error))
        return FALSE;
      info = strstr (strrchr (self->path, '/'), ":2,");
      message->flags = g_strdup (info != NULL ? info + strlen (":2,") : "");
    }
  else if (mr_path_has_extension (self->path, ".eml"))
    {
      message->folder = alone ? g_strdup (INBOX) : name_folder (root, parent);
      message->id = g_path_get_basename (self->path);
    }
  else
    {
      message->folder = name_folder (root, self->path);
      self->is_mbox = TRUE;
    }
  return TRUE;
}

static gboolean
open_input (MrMailFile *self, GError **error)
{
  struct stat status;

  if (stat (self->path, &status) != 0)
    return mr_fail_unreadable (self->path, error);
  if (status.st_size == 0)
    return self->is_mbox
           || mr_fail (error, MR_ERROR_DAMAGED,
                       _ ("The message “%s” is empty (zero bytes). Restore it, or remove it."),
                       self->path);
  self->input = mr_input_open_bytes (self->path, error);
  return self->input != NULL;
}

MrMailFile *
mr_mail_file_open (const char *root, const char *path, gboolean whole, gboolean sized,
                   GError **error)
{
  MrMailFile *self = g_new0 (MrMailFile, 1);

  self->path = g_strdup (path);
  self->whole = whole;
  self->sized = sized;
  self->copies = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->message.bytes = g_byte_array_new ();
  if (!locate (self, root, error) || !open_input (self, error))
    g_clear_pointer (&self, mr_mail_file_free);
  return self;
}

void
mr_mail_file_free (MrMailFile *self)
{
  g_clear_pointer (&self->input, mr_input_free);
  g_byte_array_unref (self->message.bytes);
  g_hash_table_unref (self->copies);
  g_free (self->message.folder);
  g_free (self->message.id);
  g_free (self->message.flags);
  g_free (self->path);
  g_free (self);
}
