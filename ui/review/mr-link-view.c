#include "review/mr-link-view.h"

#include "base/mr-names.h"
#include "common/mr-chooser.h"
#include "review/mr-linker.h"
#include "review/mr-review-widgets.h"

#define MAX_CONFLICTS 100

#define MR_TYPE_LINK_VIEW (mr_link_view_get_type ())
G_DECLARE_FINAL_TYPE (MrLinkView, mr_link_view, MR, LINK_VIEW, AdwBin)

struct _MrLinkView
{
  AdwBin parent_instance;
  GtkLabel *title;
  GtkWidget *unlink_button;
  GtkBox *findings;

  MrDocument *document;
  char *state; /* (nullable): from dup_state() */
};

G_DEFINE_FINAL_TYPE (MrLinkView, mr_link_view, ADW_TYPE_BIN)

static void
folder_chosen (gpointer self, GSList *files)
{
  mr_linker_link (mr_linker_get (MR_LINK_VIEW (self)->document), g_file_peek_path (files->data));
}

static void
choose_folder (MrLinkView *self)
{
  mr_chooser_show (mr_chooser_new (self, _ ("Link an Empty Folder or an Export"),
                                   GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER, _ ("_Link"),
                                   folder_chosen),
                   mr_project_get_folder (mr_document_get_project (self->document)));
}

static void
unlink_folder (MrLinkView *self)
{
  mr_linker_link (mr_linker_get (self->document), NULL);
}

static void
settle (GObject *button, MrLinker *linker)
{
  mr_linker_settle (linker, g_object_get_data (button, "object"),
                    GPOINTER_TO_INT (g_object_get_data (button, "side")));
}

static char *
dup_key (const MrConflict *conflict)
{
  return g_strconcat (mr_object_kind_get_name (conflict->kind), ":", conflict->name, NULL);
}

/* Returns: the place for the conflicts of one object, which are settled together. */
static GtkBox *
add_card (GtkBox *column, MrLinker *linker, const MrConflict *conflict)
{
  GtkBox *card = mr_box_add (column, mr_box_new (GTK_ORIENTATION_VERTICAL, 6, "review-card"));
  GtkBox *bar = mr_box_add (card, mr_box_new (GTK_ORIENTATION_HORIZONTAL, 6, NULL));

  gtk_widget_add_css_class (GTK_WIDGET (card), "card");
  gtk_widget_set_hexpand (mr_box_add (bar, mr_text_new (conflict->name, "heading")), TRUE);
  for (MrMergeSide side = MR_SIDE_OURS; side <= MR_SIDE_THEIRS; side++)
    {
      gpointer button = mr_box_add_button (
          bar, side == MR_SIDE_OURS ? _ ("Keep the Repository’s") : _ ("Keep the Folder’s"),
          conflict->name, G_CALLBACK (settle), linker);

      g_object_set_data_full (button, "object", dup_key (conflict), g_free);
      g_object_set_data (button, "side", GINT_TO_POINTER (side));
    }
  return card;
}

static void
add_conflict (GtkBox *card, const MrConflict *conflict)
{
  GtkBox *sides;

  mr_box_add (card, mr_text_new (conflict->sentence, NULL));
  if (conflict->values[MR_SIDE_OURS] == NULL && conflict->values[MR_SIDE_THEIRS] == NULL)
    return;
  sides = mr_box_add (card, g_object_new (GTK_TYPE_BOX, "spacing", 12, "homogeneous", TRUE, NULL));
  for (MrMergeSide side = MR_SIDE_OURS; side <= MR_SIDE_THEIRS; side++)
    {
      GtkBox *box = mr_box_add (sides, mr_box_new (GTK_ORIENTATION_VERTICAL, 2, NULL));

      mr_box_add (box,
                  mr_text_new (side == MR_SIDE_OURS ? _ ("In the repository") : _ ("In the folder"),
                               "dim-label"));
      mr_box_add (box, conflict->values[side] != NULL
                           ? mr_text_new (conflict->values[side], "review-lines")
                           : mr_text_new (_ ("Nothing"), NULL));
    }
}

static void
add_conflicts (GtkBox *column, MrLinker *linker, const GPtrArray *conflicts)
{
  g_autoptr (GHashTable) cards = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  mr_box_add (column, mr_text_new (_ ("Conflicts"), "title-4"));
  mr_box_add (column, mr_text_new (_ ("Each side keeps its own version of these until you choose. "
                                      "Edits that do not conflict are kept either way."),
                                   NULL));
  for (guint i = 0; i < conflicts->len; i++)
    {
      g_autofree char *key = dup_key (conflicts->pdata[i]);

      if (!g_hash_table_contains (cards, key) && g_hash_table_size (cards) < MAX_CONFLICTS)
        g_hash_table_insert (cards, g_strdup (key), add_card (column, linker, conflicts->pdata[i]));
      if (g_hash_table_contains (cards, key))
        add_conflict (g_hash_table_lookup (cards, key), conflicts->pdata[i]);
    }
}

/* Returns: (transfer full): all that the view shows. */
static char *
dup_state (MrLinker *linker)
{
  const GPtrArray *conflicts = mr_linker_get_conflicts (linker);
  g_autoptr (GPtrArray) texts = g_ptr_array_new ();
  GString *state = g_string_new (NULL);

  g_ptr_array_add (texts, (char *) mr_linker_get_folder (linker));
  g_ptr_array_add (texts, (char *) mr_linker_get_failure (linker));
  for (guint i = 0; conflicts != NULL && i < conflicts->len; i++)
    {
      const MrConflict *one = conflicts->pdata[i];

      g_ptr_array_add (texts, one->name);
      g_ptr_array_add (texts, one->sentence);
      g_ptr_array_add (texts, one->values[MR_SIDE_OURS]);
      g_ptr_array_add (texts, one->values[MR_SIDE_THEIRS]);
    }
  for (guint i = 0; i < texts->len; i++)
    g_string_append_printf (state, "%s\n", texts->pdata[i] != NULL ? (char *) texts->pdata[i] : "");
  return g_string_free (state, FALSE);
}

static void
fill (MrLinkView *self, MrLinker *linker)
{
  GtkBox *column = self->findings;
  const char *folder = mr_linker_get_folder (linker);
  g_autofree char *name = folder != NULL ? g_filename_display_name (folder) : NULL;
  g_autofree char *state = dup_state (linker);

  /* Most attempts change nothing, and must not take a button from under the pointer. */
  if (g_strcmp0 (state, self->state) == 0)
    return;
  mr_set_string (&self->state, state);
  mr_box_empty (column);
  gtk_label_set_text (self->title, name != NULL ? name : _ ("No folder is linked"));
  gtk_widget_set_visible (self->unlink_button, folder != NULL);
  if (folder == NULL)
    return;
  if (mr_linker_get_failure (linker) != NULL)
    mr_box_add (column, mr_text_new (mr_linker_get_failure (linker), "error"));
  else if (mr_linker_get_conflicts (linker) != NULL)
    add_conflicts (column, linker, mr_linker_get_conflicts (linker));
  else
    mr_box_add (column, mr_text_new (_ ("The repository and the folder are in step."), "success"));
}

static void
mr_link_view_finalize (GObject *object)
{
  g_object_unref (MR_LINK_VIEW (object)->document);
  g_free (MR_LINK_VIEW (object)->state);
  G_OBJECT_CLASS (mr_link_view_parent_class)->finalize (object);
}

static void
mr_link_view_class_init (MrLinkViewClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = mr_link_view_finalize;
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/review/mr-link-view.ui");
  gtk_widget_class_bind_template_child (widget_class, MrLinkView, title);
  gtk_widget_class_bind_template_child (widget_class, MrLinkView, unlink_button);
  gtk_widget_class_bind_template_child (widget_class, MrLinkView, findings);
  gtk_widget_class_bind_template_callback (widget_class, choose_folder);
  gtk_widget_class_bind_template_callback (widget_class, unlink_folder);
}

static void
mr_link_view_init (MrLinkView *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

GtkWidget *
mr_link_view_new (MrDocument *document)
{
  MrLinkView *self = g_object_new (MR_TYPE_LINK_VIEW, NULL);

  self->document = g_object_ref (document);
  g_signal_connect_object (mr_linker_get (document), "changed", G_CALLBACK (fill), self,
                           G_CONNECT_SWAPPED);
  fill (self, mr_linker_get (document));
  return GTK_WIDGET (self);
}

static void
update_bar (GtkWidget *label, MrLinker *linker)
{
  const GPtrArray *conflicts = mr_linker_get_conflicts (linker);
  guint count = conflicts != NULL ? conflicts->len : 0;
  g_autofree char *text =
      g_strdup_printf (g_dngettext (GETTEXT_PACKAGE, "%u conflict with the linked folder.",
                                    "%u conflicts with the linked folder.", count),
                       count);

  mr_label_update (GTK_LABEL (label),
                   count > 0 ? text : _ ("The linked folder cannot be kept in step."));
  gtk_widget_set_visible (gtk_widget_get_ancestor (label, GTK_TYPE_INFO_BAR),
                          count > 0 || mr_linker_get_failure (linker) != NULL);
}

static void
show_view (GtkWidget *button, GtkWidget *bar)
{
  gtk_widget_activate_action (bar, "doc.review", "s", "link");
}

GtkWidget *
mr_link_bar_new (MrDocument *document)
{
  GtkWidget *bar =
      g_object_new (GTK_TYPE_INFO_BAR, "message-type", GTK_MESSAGE_WARNING, "visible", FALSE, NULL);
  GtkBox *box =
      g_object_new (GTK_TYPE_BOX, "spacing", 12, "hexpand", TRUE, "halign", GTK_ALIGN_CENTER, NULL);
  GtkWidget *label = mr_box_add (box, gtk_label_new (NULL));

  mr_box_add_button (box, _ ("Show"), _ ("Linked Folder"), G_CALLBACK (show_view), bar);
  gtk_info_bar_add_child (GTK_INFO_BAR (bar), GTK_WIDGET (box));
  g_signal_connect_object (mr_linker_get (document), "changed", G_CALLBACK (update_bar), label,
                           G_CONNECT_SWAPPED);
  return bar;
}
