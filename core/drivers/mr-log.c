#include "drivers/mr-log.h"

MrLogFacts *
mr_log_facts_new (void)
{
  MrLogFacts *self = g_new0 (MrLogFacts, 1);

  self->identity = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_column_free);
  self->absent = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_column_free);
  return self;
}

void
mr_log_facts_free (MrLogFacts *self)
{
  g_free (self->obstacle);
  g_free (self->hazard);
  g_free (self->warning);
  g_ptr_array_unref (self->identity);
  g_ptr_array_unref (self->absent);
  g_free (self);
}

void
mr_log_subscription_free (MrLogSubscription *self)
{
  g_free (self->id);
  g_free (self->label);
  g_free (self->log);
  g_strfreev (self->tables);
  g_free (self);
}
