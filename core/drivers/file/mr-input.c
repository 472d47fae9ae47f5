#include "drivers/file/mr-input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define CHUNK 65536

struct _MrInput
{
  const MrFileOptions *options; /* NULL: nothing is decoded */
  int fd;
  gzFile stream; /* (nullable): it owns @fd */
  struct stat opened;
  gint64 opened_at;
  gint64 offset; /* without @stream */
  int read_errno;
  GIConv converter; /* NULL for UTF-8 */
  gsize start, end; /* the bytes of @raw that are not yet decoded */
  char raw[];
};

static gboolean
open_stream (MrInput *self, const char *path, GError **error)
{
  /* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
  self->fd = open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (self->fd < 0 || fstat (self->fd, &self->opened) != 0)
    {
      int code = errno;

      return mr_fail (error, code == ENOENT ? MR_ERROR_NOT_FOUND : MR_ERROR_IO,
                      _ ("Cannot open the file “%s”: %s."), path, g_strerror (code));
    }
  if (!S_ISREG (self->opened.st_mode))
    return mr_fail (error, MR_ERROR_IO, _ ("Cannot read “%s”: it is not a regular file."), path);
  if (self->opened.st_size == 0)
    return mr_fail (error, MR_ERROR_DAMAGED,
                    _ ("The file “%s” is empty (zero bytes), as a failed export leaves it. Export "
                       "it again; a file without rows still has its header line, or its root."),
                    path);
  return TRUE;
}

/* zlib reads every member of a concatenated file. */
static gboolean
start_unpacking (MrInput *self)
{
  if (lseek (self->fd, 0, SEEK_SET) != 0)
    return FALSE;
  self->stream = gzdopen (self->fd, "rb");
  return self->stream != NULL && gzbuffer (self->stream, CHUNK / 4) == 0;
}

/* Plain files bypass zlib, whose buffers cost more than reading a small one does. */
static gssize
fetch (MrInput *self, char *buffer, gsize size)
{
  gssize got;

  if (self->stream != NULL)
    return gzread (self->stream, buffer, (unsigned) size);
  /* check_end() notices a file that has grown. */
  if (self->offset == self->opened.st_size)
    return 0;
  got = read (self->fd, buffer, size);
  if (got >= 2 && self->offset == 0 && memcmp (buffer, "\x1f\x8b", 2) == 0)
    got = start_unpacking (self) ? fetch (self, buffer, size) : -1;
  else
    self->offset += MAX (got, 0);
  self->read_errno = got < 0 && self->stream == NULL ? errno : 0;
  return got;
}

MrInput *
mr_input_open (const char *path, const MrFileOptions *options, GError **error)
{
  MrInput *self = g_malloc (sizeof (MrInput) + (options != NULL ? CHUNK : 0));

  *self = (MrInput){ options, .opened_at = g_get_real_time () };
  if (!open_stream (self, path, error))
    {
      mr_input_free (self);
      return NULL;
    }
  if (options != NULL && options->encoding != NULL)
    self->converter = g_iconv_open ("UTF-8", options->encoding);
  return self;
}

MrInput *
mr_input_open_bytes (const char *path, GError **error)
{
  return mr_input_open (path, NULL, error);
}

void
mr_input_free (MrInput *self)
{
  if (self->stream != NULL)
    gzclose_r (self->stream);
  else if (self->fd >= 0)
    close (self->fd);
  if (self->converter != NULL)
    g_iconv_close (self->converter);
  g_free (self);
}

/* Like g_utf8_validate_len(), but quick over ASCII, and NUL is a character like any other. */
static gsize
count_valid_bytes (const char *text, gsize length)
{
  gsize i = 0;

  while (i < length)
    {
      guint64 word = G_MAXUINT64;

      if (length - i >= sizeof word)
        memcpy (&word, text + i, sizeof word);
      if ((word & 0x8080808080808080U) == 0)
        i += sizeof word;
      else if ((guchar) text[i] < 0x80)
        i++;
      else if (g_utf8_get_char_validated (text + i, (gssize) (length - i)) <= 0x10ffff)
        i += (gsize) g_utf8_skip[(guchar) text[i]];
      else
        break;
    }
  return i;
}

static gsize
decode (MrInput *self, char *buffer, gsize size)
{
  char *in = self->raw + self->start;
  gsize in_left = self->end - self->start;
  gsize out_left = size;

  if (self->converter == NULL)
    {
      gsize n = count_valid_bytes (in, MIN (in_left, size));

      memcpy (buffer, in, n);
      self->start += n;
      return n;
    }
  g_iconv (self->converter, &in, &in_left, &buffer, &out_left);
  self->start = self->end - in_left;
  return size - out_left;
}

/* Some encodings hold a letter back in case an accent follows. */
static gsize
flush_converter (MrInput *self, char *buffer, gsize size)
{
  gsize out_left = size;

  if (self->converter != NULL)
    g_iconv (self->converter, NULL, NULL, &buffer, &out_left);
  return size - out_left;
}

static gboolean
fail_encoding (const MrInput *self, GError **error)
{
  g_autofree char *name = mr_file_options_dup_shell_name (self->options);

  return mr_fail (error, MR_ERROR_DAMAGED,
                  _ ("the byte 0x%02X is not valid in %s. Set the encoding that the file was saved "
                     "in, as in “millrace set %s encoding windows-1252” or “UTF-16”, or give "
                     "“reverse” the option --encoding."),
                  (guchar) self->raw[self->start],
                  self->converter != NULL ? self->options->encoding : "UTF-8", name);
}

static gboolean
check_end (MrInput *self, GError **error)
{
  int system_code = self->stream != NULL ? errno : self->read_errno;
  struct stat now;
  int code = self->read_errno != 0 ? Z_ERRNO : Z_OK;

  if (fstat (self->fd, &now) != 0 || now.st_size != self->opened.st_size
      || now.st_mtim.tv_sec != self->opened.st_mtim.tv_sec
      || now.st_mtim.tv_nsec != self->opened.st_mtim.tv_nsec)
    return mr_fail (error, MR_ERROR_BUSY,
                    _ ("the file changed while it was being read. Run again once the program that "
                       "writes it has finished."));

  if (self->stream != NULL)
    gzerror (self->stream, &code);
  if (code == Z_ERRNO)
    return mr_fail (error, MR_ERROR_IO, "%s.", g_strerror (system_code));
  if (code != Z_OK)
    return mr_fail (error, MR_ERROR_DAMAGED,
                    _ ("the gzip data is cut off or damaged. Copy or export the file again."));
  return self->start == self->end || fail_encoding (self, error);
}

gssize
mr_input_read (MrInput *self, char *buffer, gsize size, GError **error)
{
  gsize n;

  if (self->options == NULL)
    {
      gssize got = fetch (self, buffer, size);

      return got > 0 ? got : check_end (self, error) ? 0 : -1;
    }
  while ((n = decode (self, buffer, size)) == 0)
    {
      gsize left = self->end - self->start;
      gssize got;

      /* A few bytes may be the start of a character. More than that are not. */
      if (left >= MR_INPUT_MIN_READ)
        {
          fail_encoding (self, error);
          return -1;
        }
      memmove (self->raw, self->raw + self->start, left);
      got = fetch (self, self->raw + left, CHUNK - left);
      self->start = 0;
      self->end = left + (gsize) MAX (got, 0);
      if (got <= 0)
        return check_end (self, error) ? (gssize) flush_converter (self, buffer, size) : -1;
    }
  return (gssize) n;
}

double
mr_input_get_progress (const MrInput *self)
{
  double done = (double) (self->stream != NULL ? gzoffset (self->stream) : self->offset)
                / (double) self->opened.st_size;

  return CLAMP (done, 0, 1);
}

static gint64
get_change_time (const MrInput *self)
{
  return self->opened.st_ctim.tv_sec * G_USEC_PER_SEC + self->opened.st_ctim.tv_nsec / 1000;
}

guint64
mr_input_get_stamp (const MrInput *self)
{
  const guint64 parts[] = { self->opened.st_dev, self->opened.st_ino,
                            (guint64) self->opened.st_size, (guint64) self->opened.st_mtim.tv_nsec,
                            (guint64) get_change_time (self) };
  guint64 stamp = 0;

  for (gsize i = 0; i < G_N_ELEMENTS (parts); i++)
    {
      stamp = (stamp ^ parts[i]) * 0x9e3779b97f4a7c15U;
      stamp ^= stamp >> 29;
    }
  return stamp | 1;
}

/* Some file systems keep their times in steps of two seconds. */
gboolean
mr_input_is_settled (const MrInput *self)
{
  return self->opened_at - get_change_time (self)
         > (self->opened.st_ctim.tv_nsec != 0 ? G_TIME_SPAN_SECOND / 20 : 3 * G_TIME_SPAN_SECOND);
}
