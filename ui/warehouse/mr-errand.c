#include "warehouse/mr-errand.h"

MrErrand *
mr_errand_new (MrDocument *document, const char *name, gpointer widget)
{
  MrErrand *self = g_new0 (MrErrand, 1);

  g_set_weak_pointer (&self->widget, widget);
  self->project = mr_project_ref (mr_document_get_project (document));
  self->name = g_strdup (name);
  self->options = mr_document_get_run_options (document);
  return self;
}

MrErrand *
mr_errand_carry (MrErrand *self, gpointer data, GDestroyNotify free_data)
{
  self->data = data;
  self->free_data = free_data;
  return self;
}

/* The pointer is weak, so that closing the repository still cancels the work. */
MrErrand *
mr_errand_hold (MrErrand *self, MrDocument *document)
{
  g_set_weak_pointer (&self->held, document);
  mr_document_hold (document);
  return self;
}

void
mr_errand_free (gpointer data)
{
  MrErrand *self = data;

  if (self->held != NULL)
    mr_document_release (self->held);
  if (self->data != NULL)
    self->free_data (self->data);
  g_clear_weak_pointer (&self->held);
  g_clear_weak_pointer (&self->widget);
  mr_project_unref (self->project);
  g_free (self->name);
  g_free (self);
}
