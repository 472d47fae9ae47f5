#include "editors/mr-connection-page.h"

struct _MrConnectionPage
{
  MrPage parent_instance;
};

G_DEFINE_FINAL_TYPE (MrConnectionPage, mr_connection_page, MR_TYPE_PAGE)

static void
mr_connection_page_class_init (MrConnectionPageClass *klass)
{
}

static void
mr_connection_page_init (MrConnectionPage *self)
{
}

MrPage *
mr_connection_page_new (MrDocument *document, const char *name)
{
  return mr_page_new (MR_TYPE_CONNECTION_PAGE, document, MR_OBJECT_CONNECTION, name);
}
