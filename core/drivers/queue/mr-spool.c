#include "drivers/queue/mr-spool.h"

#include "base/mr-scratch-file.h"
#include "drivers/file/mr-file.h"
#include "drivers/mr-location.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>

struct _MrSpool
{
  char *folder; /* with its last slash */
  MrSession *session;
};

MrSpool *
mr_spool_new (const MrSession *like, GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autofree char *folder = g_dir_make_tmp ("millrace-events-XXXXXX", &failure);
  g_autoptr (MrLocation) location = mr_location_copy (like->location);
  g_autoptr (MrSpool) self = NULL;

  if (folder == NULL)
    return mr_fail_null (error, MR_ERROR_IO, _ ("%s. Set TMPDIR to a folder with room."),
                         failure->message);
  self = g_new0 (MrSpool, 1);
  self->folder = g_strconcat (folder, "/", NULL);
  location->driver = &mr_file_driver;
  g_free (location->address);
  location->address = g_steal_pointer (&folder);
  self->session = mr_file_driver.open (location, MR_ACCESS_READ, like->cancellable, error);
  return self->session != NULL ? g_steal_pointer (&self) : NULL;
}

void
mr_spool_free (MrSpool *self)
{
  mr_scratch_folder_remove (self->folder);
  g_clear_pointer (&self->session, mr_session_close);
  g_free (self->folder);
  g_free (self);
}

MrSession *
mr_spool_get_session (MrSpool *self)
{
  return self->session;
}

gboolean
mr_spool_append (MrSpool *self, const char *name, const char *bytes, gsize length, GError **error)
{
  g_autofree char *path = g_strconcat (self->folder, name, NULL);
  FILE *file = g_fopen (path, "abe");
  gboolean written = file != NULL && (length == 0 || fwrite (bytes, length, 1, file) == 1);

  return (file != NULL && fclose (file) == 0 && written)
         || mr_fail (
             error, MR_ERROR_IO,
             _ ("Cannot write the scratch file “%s”: %s. Set TMPDIR to a folder with room."), path,
             g_strerror (errno));
}

void
mr_spool_empty (MrSpool *self)
{
  mr_scratch_folder_empty (self->folder);
}

char *
mr_spool_tidy (const MrSpool *self, const char *message)
{
  GString *text = g_string_new (message);

  g_string_replace (text, self->folder, "", 0);
  return g_string_free (text, FALSE);
}
