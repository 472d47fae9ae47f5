#include "editors/mr-datastore-page.h"

struct _MrDatastorePage
{
  MrPage parent_instance;
};

G_DEFINE_FINAL_TYPE (MrDatastorePage, mr_datastore_page, MR_TYPE_PAGE)

static void
mr_datastore_page_class_init (MrDatastorePageClass *klass)
{
}

static void
mr_datastore_page_init (MrDatastorePage *self)
{
}

MrPage *
mr_datastore_page_new (MrDocument *document, const char *name)
{
  return mr_page_new (MR_TYPE_DATASTORE_PAGE, document, MR_OBJECT_DATASTORE, name);
}
