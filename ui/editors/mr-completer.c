#include "editors/mr-completer.h"

#define MR_TYPE_OFFER (mr_offer_get_type ())
G_DECLARE_FINAL_TYPE (MrOffer, mr_offer, MR, OFFER, GObject)

struct _MrOffer
{
  GObject parent_instance;

  GPtrArray *all; /* owns @completion */
  const MrCompletion *completion;
};

G_DEFINE_FINAL_TYPE_WITH_CODE (MrOffer, mr_offer, G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (GTK_SOURCE_TYPE_COMPLETION_PROPOSAL, NULL))

static void
mr_offer_finalize (GObject *object)
{
  g_ptr_array_unref (MR_OFFER (object)->all);
  G_OBJECT_CLASS (mr_offer_parent_class)->finalize (object);
}

static void
mr_offer_class_init (MrOfferClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = mr_offer_finalize;
}

static void
mr_offer_init (MrOffer *self)
{
}

struct _MrCompleter
{
  GObject parent_instance;

  MrCompleteFunc complete;
  GObject *owner; /* weak */
};

static void provider_init (GtkSourceCompletionProviderInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (MrCompleter, mr_completer, G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (GTK_SOURCE_TYPE_COMPLETION_PROVIDER,
                                                      provider_init))

static char *
dup_text (GtkSourceView *view, guint *out_cursor)
{
  char *text = mr_code_view_dup_text (MR_CODE_VIEW (view));
  int offset;

  g_object_get (gtk_text_view_get_buffer (GTK_TEXT_VIEW (view)), "cursor-position", &offset, NULL);
  *out_cursor = (guint) (g_utf8_offset_to_pointer (text, offset) - text);
  return text;
}

static void
refilter (GtkSourceCompletionProvider *provider, GtkSourceCompletionContext *context,
          GListModel *model)
{
  MrCompleter *self = MR_COMPLETER (provider);
  g_autoptr (GPtrArray) offers = g_ptr_array_new_with_free_func (g_object_unref);
  g_autoptr (GPtrArray) found = NULL;
  g_autofree char *text = NULL;
  guint cursor;

  if (self->owner == NULL)
    return;
  text = dup_text (gtk_source_completion_context_get_view (context), &cursor);
  found = self->complete (self->owner, text, cursor);
  for (guint i = 0; i < found->len; i++)
    {
      MrOffer *offer = g_object_new (MR_TYPE_OFFER, NULL);

      offer->all = g_ptr_array_ref (found);
      offer->completion = found->pdata[i];
      g_ptr_array_add (offers, offer);
    }
  g_list_store_splice (G_LIST_STORE (model), 0, g_list_model_get_n_items (model), offers->pdata,
                       offers->len);
}

static GListModel *
populate (GtkSourceCompletionProvider *provider, GtkSourceCompletionContext *context,
          GError **error)
{
  GListModel *model = G_LIST_MODEL (g_list_store_new (GTK_SOURCE_TYPE_COMPLETION_PROPOSAL));

  refilter (provider, context, model);
  return model;
}

static gboolean
is_trigger (GtkSourceCompletionProvider *provider, const GtkTextIter *iter, gunichar character)
{
  return character == '.';
}

static void
display (GtkSourceCompletionProvider *provider, GtkSourceCompletionContext *context,
         GtkSourceCompletionProposal *proposal, GtkSourceCompletionCell *cell)
{
  const MrCompletion *completion = MR_OFFER (proposal)->completion;
  GtkSourceCompletionColumn column = gtk_source_completion_cell_get_column (cell);

  gtk_source_completion_cell_set_text (
      cell, column == GTK_SOURCE_COMPLETION_COLUMN_TYPED_TEXT ? completion->label
            : column == GTK_SOURCE_COMPLETION_COLUMN_AFTER    ? completion->detail
            : column == GTK_SOURCE_COMPLETION_COLUMN_COMMENT  ? completion->help
            : column == GTK_SOURCE_COMPLETION_COLUMN_DETAILS  ? completion->signatures
                                                              : NULL);
}

static void
activate (GtkSourceCompletionProvider *provider, GtkSourceCompletionContext *context,
          GtkSourceCompletionProposal *proposal)
{
  g_autoptr (MrOffer) offer = g_object_ref (MR_OFFER (proposal));
  GtkTextBuffer *buffer = GTK_TEXT_BUFFER (gtk_source_completion_context_get_buffer (context));
  guint cursor;
  g_autofree char *text = dup_text (gtk_source_completion_context_get_view (context), &cursor);
  GtkTextIter start, end;

  gtk_text_buffer_get_iter_at_offset (
      buffer, &start, (int) g_utf8_strlen (text, MIN (offer->completion->start, cursor)));
  gtk_text_buffer_get_iter_at_mark (buffer, &end, gtk_text_buffer_get_insert (buffer));
  gtk_text_buffer_begin_user_action (buffer);
  gtk_text_buffer_delete (buffer, &start, &end);
  gtk_text_buffer_insert (buffer, &start, offer->completion->text, -1);
  gtk_text_iter_backward_chars (&start, (int) offer->completion->back);
  gtk_text_buffer_place_cursor (buffer, &start);
  gtk_text_buffer_end_user_action (buffer);
}

static void
provider_init (GtkSourceCompletionProviderInterface *iface)
{
  iface->populate = populate;
  iface->refilter = refilter;
  iface->is_trigger = is_trigger;
  iface->display = display;
  iface->activate = activate;
}

static void
mr_completer_finalize (GObject *object)
{
  g_clear_weak_pointer (&MR_COMPLETER (object)->owner);
  G_OBJECT_CLASS (mr_completer_parent_class)->finalize (object);
}

static void
mr_completer_class_init (MrCompleterClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = mr_completer_finalize;
}

static void
mr_completer_init (MrCompleter *self)
{
}

void
mr_completer_attach (MrCodeView *view, MrCompleteFunc complete, gpointer owner)
{
  g_autoptr (MrCompleter) self = g_object_new (MR_TYPE_COMPLETER, NULL);
  GtkSourceCompletion *completion = gtk_source_view_get_completion (GTK_SOURCE_VIEW (view));

  self->complete = complete;
  g_set_weak_pointer (&self->owner, G_OBJECT (owner));
  g_object_set (completion, "select-on-show", TRUE, "show-icons", FALSE, "page-size", 8, NULL);
  gtk_source_completion_add_provider (completion, GTK_SOURCE_COMPLETION_PROVIDER (self));
}

char *
mr_completer_describe_call (MrCodeView *view)
{
  guint cursor;
  g_autofree char *text = dup_text (GTK_SOURCE_VIEW (view), &cursor);

  return mr_describe_call (text, cursor);
}
