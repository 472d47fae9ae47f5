/* Dialogs that draw the usual parts of a warehouse. */
#pragma once

#include "common/mr-document.h"

void mr_calendar_ask (GtkWidget *parent, MrDocument *document);
void mr_cross_reference_ask (GtkWidget *parent, MrDocument *document);
/* @mapping fills a dimension. */
void mr_inference_ask (GtkWidget *parent, MrDocument *document, const char *mapping);
