/* A folder of text documents, as a table with a row for each. */
#pragma once

#include "drivers/mr-driver.h"

extern const MrDriver mr_text_driver;
