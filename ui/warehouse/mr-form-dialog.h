/* A few questions and one button. It stays open, with the reason, while the answers are refused. */
#pragma once

#include "common/mr-document.h"

#define MR_TYPE_FORM_DIALOG (mr_form_dialog_get_type ())
G_DECLARE_FINAL_TYPE (MrFormDialog, mr_form_dialog, MR, FORM_DIALOG, AdwWindow)

/* Untranslated. */
typedef struct
{
  const char *title, *about, *verb;
  void (*accept) (MrFormDialog *self);
} MrFormSpec;

/* @spec is static. @subject (nullable) names the object that the questions are about. */
MrFormDialog *mr_form_dialog_new (GtkWidget *parent, MrDocument *document, const char *subject,
                                  const MrFormSpec *spec);
MrDocument *mr_form_dialog_get_document (MrFormDialog *self);
const char *mr_form_dialog_get_subject (MrFormDialog *self);

/* Each returns its control, which @id finds again. @text may be NULL. */
GtkWidget *mr_form_dialog_add_entry (MrFormDialog *self, const char *id, const char *title,
                                     const char *text);
GtkWidget *mr_form_dialog_add_list (MrFormDialog *self, const char *id, const char *title);
GtkWidget *mr_form_dialog_add_switch (MrFormDialog *self, const char *id, const char *title);
void mr_form_dialog_add_widget (MrFormDialog *self, const char *id, GtkWidget *widget);
gpointer mr_form_dialog_find (MrFormDialog *self, const char *id);
/* Fills a list with the names of @items, or with a NULL @get_name with those strings. */
void mr_form_dialog_set_choices (MrFormDialog *self, const char *id, const GPtrArray *items,
                                 const char *(*get_name) (gconstpointer), const char *chosen);
/* Returns: the text of an entry, or the choice of a list; "" for none. */
const char *mr_form_dialog_get_text (MrFormDialog *self, const char *id);

void mr_form_dialog_present (MrFormDialog *self);
/* Applies @edit and closes, unless there is an @error (nullable). Returns: whether it did. */
gboolean mr_form_dialog_commit (MrFormDialog *self, MrEdit *edit, const GError *error);
/* Locks the answers during work, which closing the dialog stops. @fraction may be negative. */
void mr_form_dialog_show_progress (MrFormDialog *self, const char *status, double fraction);
/* Unlocks them. Both may be NULL. */
void mr_form_dialog_show_result (MrFormDialog *self, const char *status, const GError *error);
