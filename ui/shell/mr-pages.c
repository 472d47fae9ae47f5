#include "shell/mr-pages.h"

#include "editors/mr-mapping-page.h"

MrPage *
mr_pages_new (MrDocument *document, MrObjectKind kind, const char *name)
{
  switch (kind)
    {
    case MR_OBJECT_MAPPING:
      return mr_mapping_page_new (document, name);
    default:
      return NULL;
    }
}
