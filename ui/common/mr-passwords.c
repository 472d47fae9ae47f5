#include "common/mr-passwords.h"

#include "common/mr-keyring.h"
#include "common/mr-worker.h"
#include "drivers/mr-location.h"

struct _MrPasswords
{
  GObject parent_instance;

  GThread *main_thread;
  GHashTable *asking; /* the URLs for which a prompt is open */
};

G_DEFINE_FINAL_TYPE (MrPasswords, mr_passwords, G_TYPE_OBJECT)

static guint changed_signal;
static MrPasswords *instance;
/* Set on a thread that must not prompt: the password to try, or "". */
static GPrivate quiet = G_PRIVATE_INIT (g_free);

/* The URLs that give no password themselves, so that a typed one would be used. */
static GHashTable *wanted;
G_LOCK_DEFINE_STATIC (wanted);

void
mr_passwords_keep_quiet (const char *trial)
{
  g_private_replace (&quiet, g_strdup (trial != NULL ? trial : ""));
}

static char *
supply (const char *url)
{
  const char *trial = g_private_get (&quiet);

  G_LOCK (wanted);
  g_hash_table_add (wanted, g_strdup (url));
  G_UNLOCK (wanted);
  if (trial != NULL && *trial != '\0')
    return g_strdup (trial);
  /* The main thread only plans, and must not wait for a keyring to be unlocked. */
  return mr_keyring_look_up (url, g_thread_self () == instance->main_thread);
}

static gpointer
save (gpointer url, GCancellable *cancellable, GError **error)
{
  return mr_keyring_save (url, cancellable, error) ? url : NULL;
}

static void
tell_saving (gpointer owner, gpointer saved, const GError *error, gpointer url)
{
  if (saved == NULL && MR_IS_DOCUMENT (owner))
    mr_document_notify (owner, _ ("No keyring took the password. It is kept until you quit."));
}

static void
keep (gpointer owner, const char *url, const char *password)
{
  static const MrWork work = { save, tell_saving, g_free };

  mr_keyring_remember (url, password);
  mr_worker_run (owner, &work, g_strdup (url), NULL);
  g_signal_emit (instance, changed_signal, 0);
}

gboolean
mr_passwords_keep (MrDocument *document, const MrProject *project, const char *connection,
                   const char *context, const char *password, GError **error)
{
  g_autoptr (MrLocation) location = mr_location_new (project, connection, context, error);
  g_autofree char *url = location != NULL ? mr_location_dup_url (location) : NULL;

  if (url != NULL)
    keep (document, url, password);
  return url != NULL;
}

static gpointer
find_keyring (gpointer data, GCancellable *cancellable, GError **error)
{
  return GINT_TO_POINTER (mr_keyring_is_present (cancellable));
}

static void
explain (gpointer label, gpointer present, const GError *error, gpointer data)
{
  gtk_label_set_text (label, present != NULL
                                 ? _ ("The password goes to your keyring, never to the repository.")
                                 : _ ("This session has no keyring, so the password is kept only "
                                      "until you quit."));
}

void
mr_passwords_explain_in (GtkLabel *label)
{
  static const MrWork work = { find_keyring, explain };

  mr_worker_run (label, &work, NULL, NULL);
}

static void
take_answer (GObject *dialog, const char *response)
{
  const char *url = g_object_get_data (dialog, "url");

  if (g_str_equal (response, "connect") && g_object_get_data (dialog, "password") != NULL)
    keep (instance, url, g_object_get_data (dialog, "password"));
}

/* The entry is gone by the time of the response. */
static void
follow_entry (AdwMessageDialog *dialog, GtkEditable *entry)
{
  const char *password = gtk_editable_get_text (entry);

  g_object_set_data_full (G_OBJECT (dialog), "password", g_strdup (password), g_free);
  adw_message_dialog_set_response_enabled (dialog, "connect", *password != '\0');
}

/* Returns: (nullable): the dialog in front, or else the window. */
static GtkWindow *
find_parent (void)
{
  GListModel *windows = gtk_window_get_toplevels ();
  GtkWindow *parent =
      gtk_application_get_active_window (GTK_APPLICATION (g_application_get_default ()));

  for (guint i = 0; i < g_list_model_get_n_items (windows); i++)
    {
      g_autoptr (GtkWindow) window = g_list_model_get_item (windows, i);

      if (gtk_window_get_modal (window) && gtk_widget_get_visible (GTK_WIDGET (window)))
        parent = window;
    }
  return parent;
}

/* It may go with its parent, and so without a response. */
static void
stop_asking (GObject *dialog)
{
  g_hash_table_remove (instance->asking, g_object_get_data (dialog, "url"));
}

static gboolean
prompt (gpointer data)
{
  const MrLocation *location = data;
  g_autofree char *url = mr_location_dup_url (location);
  g_autofree char *newest = mr_keyring_look_up (url, TRUE);
  g_autofree char *shown = g_utf8_make_valid (url, (gssize) strcspn (url, "?;"));
  g_autofree char *body = g_strdup_printf (location->password != NULL
                                               ? _ ("The server of “%s” refused the password.\n%s")
                                               : _ ("The server of “%s” asks for a password.\n%s"),
                                           location->connection, shown);
  g_autoptr (GtkBuilder) builder = NULL;
  GtkWindow *parent = find_parent ();
  GObject *dialog, *entry;

  /* Several workers may have been refused at once, or before the last answer. */
  if (parent == NULL || g_strcmp0 (newest, location->password) != 0
      || !g_hash_table_add (instance->asking, g_strdup (url)))
    return G_SOURCE_REMOVE;
  builder = gtk_builder_new_from_resource (MR_RESOURCES "/mr-password-prompt.ui");
  dialog = gtk_builder_get_object (builder, "dialog");
  entry = gtk_builder_get_object (builder, "entry");
  g_object_set (dialog, "transient-for", parent, "body", body, NULL);
  g_object_set_data_full (dialog, "url", g_steal_pointer (&url), g_free);
  mr_passwords_explain_in (GTK_LABEL (gtk_builder_get_object (builder, "note")));
  mr_widget_label_parts (entry, GTK_TYPE_BUTTON, _ ("Show Password"));
  mr_window_guard_passwords (dialog);
  g_signal_connect (dialog, "unmap", G_CALLBACK (stop_asking), NULL);
  g_signal_connect (dialog, "response", G_CALLBACK (take_answer), NULL);
  g_signal_connect_object (entry, "changed", G_CALLBACK (follow_entry), dialog, G_CONNECT_SWAPPED);
  gtk_window_present (GTK_WINDOW (dialog));
  gtk_widget_grab_focus (GTK_WIDGET (entry));
  return G_SOURCE_REMOVE;
}

static void
hear_refusal (const MrLocation *location)
{
  g_autofree char *url = mr_location_dup_url (location);
  gboolean would_serve;

  G_LOCK (wanted);
  would_serve = g_hash_table_contains (wanted, url);
  G_UNLOCK (wanted);
  if (would_serve && g_private_get (&quiet) == NULL)
    g_idle_add_full (G_PRIORITY_DEFAULT_IDLE, prompt, mr_location_copy (location),
                     (GDestroyNotify) mr_location_free);
}

static void
mr_passwords_class_init (MrPasswordsClass *klass)
{
  changed_signal = g_signal_new ("changed", MR_TYPE_PASSWORDS, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 0);
}

static void
mr_passwords_init (MrPasswords *self)
{
  self->main_thread = g_thread_self ();
  self->asking = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
}

MrPasswords *
mr_passwords_get_default (void)
{
  if (instance == NULL)
    {
      instance = g_object_new (MR_TYPE_PASSWORDS, NULL);
      wanted = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
      mr_location_set_password_func (supply);
      mr_location_set_refusal_func (hear_refusal);
    }
  return instance;
}
