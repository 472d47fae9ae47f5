#include "shell/mr-pages.h"

MrPage *
mr_pages_new (MrDocument *document, MrObjectKind kind, const char *name)
{
  switch (kind)
    {
    default:
      return NULL;
    }
}
