#include "common/mr-code-view.h"

#include "common/mr-ui.h"

struct _MrCodeView
{
  GtkSourceView parent_instance;

  GtkSourceBuffer *buffer; /* the view's */
  GtkTextTag *fault;
  gboolean setting;
};

G_DEFINE_FINAL_TYPE (MrCodeView, mr_code_view, GTK_SOURCE_TYPE_VIEW)

static guint edited_signal;

static void
follow_style (MrCodeView *self)
{
  gboolean dark = adw_style_manager_get_dark (adw_style_manager_get_default ());
  GdkRGBA red = dark ? (GdkRGBA){ 1.F, .48F, .39F, 1.F } : (GdkRGBA){ .75F, .11F, .16F, 1.F };
  GdkRGBA tint = { red.red, red.green, red.blue, .14F };

  gtk_source_buffer_set_style_scheme (
      self->buffer,
      gtk_source_style_scheme_manager_get_scheme (gtk_source_style_scheme_manager_get_default (),
                                                  dark ? "Adwaita-dark" : "Adwaita"));
  g_object_set (self->fault, "underline-rgba", &red, "background-rgba", &tint, NULL);
}

static void
on_changed (MrCodeView *self)
{
  if (!self->setting)
    g_signal_emit (self, edited_signal, 0);
}

static void
mr_code_view_constructed (GObject *object)
{
  MrCodeView *self = MR_CODE_VIEW (object);
  GtkTextBuffer *buffer;

  G_OBJECT_CLASS (mr_code_view_parent_class)->constructed (object);
  buffer = gtk_text_view_get_buffer (GTK_TEXT_VIEW (self));
  self->buffer = GTK_SOURCE_BUFFER (buffer);
  self->fault = gtk_text_buffer_create_tag (buffer, NULL, "underline", PANGO_UNDERLINE_ERROR, NULL);
  g_signal_connect_object (buffer, "changed", G_CALLBACK (on_changed), self,
                           G_CONNECT_SWAPPED | G_CONNECT_AFTER);
  g_signal_connect_object (adw_style_manager_get_default (), "notify::dark",
                           G_CALLBACK (follow_style), self, G_CONNECT_SWAPPED);
  follow_style (self);
  mr_code_view_set_language (self, MR_CODE_MAPPING);
}

static void
mr_code_view_class_init (MrCodeViewClass *klass)
{
  G_OBJECT_CLASS (klass)->constructed = mr_code_view_constructed;
  edited_signal = g_signal_new ("edited", MR_TYPE_CODE_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                G_TYPE_NONE, 0);
  gtk_source_language_manager_prepend_search_path (gtk_source_language_manager_get_default (),
                                                   "resource://" MR_RESOURCES "/languages");
}

static gboolean
resize (gpointer self)
{
  gtk_widget_queue_resize (self);
  return G_SOURCE_REMOVE;
}

/* A text view learns its height while it is being allocated, when GTK drops its request for more.
 * Outside a scrolled window it would stay cut off. */
static void
follow_height (MrCodeView *self, GtkAdjustment *adjustment)
{
  if (gtk_adjustment_get_upper (adjustment) > gtk_adjustment_get_page_size (adjustment))
    g_idle_add_full (G_PRIORITY_DEFAULT_IDLE, resize, g_object_ref (self), g_object_unref);
}

static void
mr_code_view_init (MrCodeView *self)
{
  g_object_set (self, "monospace", TRUE, "accepts-tab", FALSE, "wrap-mode", GTK_WRAP_WORD_CHAR,
                "auto-indent", TRUE, "indent-on-tab", FALSE, "tab-width", 2, "left-margin", 8,
                "right-margin", 8, "top-margin", 8, "bottom-margin", 8, NULL);
}

GtkWidget *
mr_code_view_new (MrCodeLanguage language, gboolean editable)
{
  MrCodeView *self =
      g_object_new (MR_TYPE_CODE_VIEW, "editable", editable, "cursor-visible", editable, NULL);

  mr_code_view_set_language (self, language);
  gtk_source_buffer_set_highlight_matching_brackets (self->buffer, editable);
  g_signal_connect_object (gtk_scrollable_get_vadjustment (GTK_SCROLLABLE (self)), "changed",
                           G_CALLBACK (follow_height), self, G_CONNECT_SWAPPED);
  return GTK_WIDGET (self);
}

void
mr_code_view_set_language (MrCodeView *self, MrCodeLanguage language)
{
  gtk_source_buffer_set_language (self->buffer,
                                  gtk_source_language_manager_get_language (
                                      gtk_source_language_manager_get_default (),
                                      language == MR_CODE_MODULE ? "millrace-module" : "millrace"));
}

char *
mr_code_view_dup_text (MrCodeView *self)
{
  GtkTextIter start, end;

  gtk_text_buffer_get_bounds (GTK_TEXT_BUFFER (self->buffer), &start, &end);
  return gtk_text_iter_get_text (&start, &end);
}

static GtkTextIter
locate (MrCodeView *self, const char *text, gsize byte)
{
  GtkTextIter iter;

  gtk_text_buffer_get_iter_at_offset (GTK_TEXT_BUFFER (self->buffer), &iter,
                                      (int) g_utf8_strlen (text, (gssize) byte));
  return iter;
}

static gboolean
is_within_character (char byte)
{
  return ((guchar) byte & 0xC0) == 0x80;
}

void
mr_code_view_set_text (MrCodeView *self, const char *text)
{
  GtkTextBuffer *buffer = GTK_TEXT_BUFFER (self->buffer);
  g_autofree char *old = mr_code_view_dup_text (self);
  gsize head = 0, old_end = strlen (old), new_end = strlen (text);
  GtkTextIter start, end;

  if (g_str_equal (old, text))
    return;
  while (old[head] == text[head])
    head++;
  while (is_within_character (text[head]))
    head--;
  for (; old_end > head && new_end > head && old[old_end - 1] == text[new_end - 1]; old_end--)
    new_end--;
  for (; is_within_character (text[new_end]); old_end++)
    new_end++;

  start = locate (self, old, head);
  end = locate (self, old, old_end);
  self->setting = TRUE;
  gtk_source_completion_block_interactive (gtk_source_view_get_completion (GTK_SOURCE_VIEW (self)));
  gtk_text_buffer_begin_irreversible_action (buffer);
  gtk_text_buffer_delete (buffer, &start, &end);
  gtk_text_buffer_insert (buffer, &start, text + head, (int) (new_end - head));
  gtk_text_buffer_end_irreversible_action (buffer);
  gtk_source_completion_unblock_interactive (
      gtk_source_view_get_completion (GTK_SOURCE_VIEW (self)));
  self->setting = FALSE;
}

void
mr_code_view_clear_fault (MrCodeView *self)
{
  GtkTextIter start, end;

  gtk_text_buffer_get_bounds (GTK_TEXT_BUFFER (self->buffer), &start, &end);
  gtk_text_buffer_remove_tag (GTK_TEXT_BUFFER (self->buffer), self->fault, &start, &end);
}

static void
mark (MrCodeView *self, GtkTextIter *start, GtkTextIter *end)
{
  /* A fault with no width, as at the end of the text, shows on a neighbour. */
  if (gtk_text_iter_equal (start, end) && !gtk_text_iter_ends_line (end))
    gtk_text_iter_forward_char (end);
  else if (gtk_text_iter_equal (start, end))
    while (gtk_text_iter_backward_char (start)
           && g_unichar_isspace (gtk_text_iter_get_char (start)))
      continue;
  mr_code_view_clear_fault (self);
  gtk_text_buffer_apply_tag (GTK_TEXT_BUFFER (self->buffer), self->fault, start, end);
}

void
mr_code_view_mark_fault (MrCodeView *self, MrSpan where)
{
  g_autofree char *text = mr_code_view_dup_text (self);
  GtkTextIter start = locate (self, text, (gsize) MAX (where.start, 0));
  GtkTextIter end = locate (self, text, (gsize) MAX (where.end, 0));

  mark (self, &start, &end);
}

void
mr_code_view_mark_line (MrCodeView *self, guint line)
{
  GtkTextIter start, end;

  gtk_text_buffer_get_iter_at_line (GTK_TEXT_BUFFER (self->buffer), &start, (int) line - 1);
  while (!gtk_text_iter_ends_line (&start) && g_unichar_isspace (gtk_text_iter_get_char (&start)))
    gtk_text_iter_forward_char (&start);
  end = start;
  if (!gtk_text_iter_ends_line (&end))
    gtk_text_iter_forward_to_line_end (&end);
  mark (self, &start, &end);
}

void
mr_code_view_go_to_fault (MrCodeView *self)
{
  GtkTextBuffer *buffer = GTK_TEXT_BUFFER (self->buffer);
  GtkTextIter iter;

  gtk_text_buffer_get_start_iter (buffer, &iter);
  if (gtk_text_iter_has_tag (&iter, self->fault)
      || gtk_text_iter_forward_to_tag_toggle (&iter, self->fault))
    gtk_text_buffer_place_cursor (buffer, &iter);
  gtk_text_view_scroll_mark_onscreen (GTK_TEXT_VIEW (self), gtk_text_buffer_get_insert (buffer));
  gtk_widget_grab_focus (GTK_WIDGET (self));
}
