#include "drivers/mail/mr-gmime.h"

#include "base/mr-library.h"

#define ENTRY(name) { #name, G_STRUCT_OFFSET (MrGmime, name) },

static MrGmime gmime;

/* Returns: (nullable): why it cannot be used. */
static gpointer
load (gpointer unused)
{
  static const MrLibraryEntry entries[] = { MR_GMIME_FUNCTIONS (ENTRY) };
  /* For bytes in a header that names no character set. The default depends on the locale. */
  const char *fallbacks[] = { "utf-8", "windows-1252", "iso-8859-1", NULL };
  char *failure = mr_library_load ("libgmime-3.0.so.0", entries, G_N_ELEMENTS (entries), &gmime);

  if (failure != NULL)
    return failure;
  gmime.g_mime_init ();
  gmime.options = gmime.g_mime_parser_options_new ();
  gmime.g_mime_parser_options_set_fallback_charsets (gmime.options, fallbacks);
  return NULL;
}

const MrGmime *
mr_gmime_get (GError **error)
{
  static GOnce once = G_ONCE_INIT;
  const char *failure = g_once (&once, load, NULL);

  if (failure != NULL)
    return mr_fail_null (error, MR_ERROR_FAILED, _ ("Reading mail needs GMime 3: %s. Install it."),
                         failure);
  return &gmime;
}
