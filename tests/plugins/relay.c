/* A generator and a script function that pass their work on to other plugins. */
#include <string.h>

#include "cosym.h"

static const cosym_host *the_host;

static const char *describe(const cosym_host *host) {
    the_host = host;
    return "[{\"kind\": \"generator\", \"name\": \"ring\", \"about\": \"ws without shortcuts\"},"
           " {\"kind\": \"function_set\", \"name\": \"echo\", \"about\": \"Echo\", \"functions\": ["
           "   {\"name\": \"" FUNCTION "\", \"doc\": \"What it was asked.\", \"returns\": \"data\","
           "    \"arguments\": [{\"name\": \"value\", \"type\": \"any\"}]}]}]";
}

static void pass_on(void *request, const void *bytes, size_t size) {
    the_host->write(request, bytes, size);
}

static int32_t run(const cosym_host *host, const cosym_request *request) {
    if (!strcmp(request->method, "call")) {
        host->write(request, "{\"data\": ", 9);
        host->write(request, request->arguments, strlen(request->arguments));
        host->write(request, "}", 1);
        return COSYM_OK;
    }
    if (strcmp(request->method, "generate")) return COSYM_UNSUPPORTED;
    cosym_request question = {.size = sizeof question, .kind = "generator", .name = "ws", .method = "generate",
                              .options = "{\"nodes\": 7, \"degree\": 2, \"p\": 0}",
                              .seed = request->seed, .reply = (void *)request};
    return host->call(request, &question, pass_on);
}

const cosym_plugin *cosym_entry(void) {
    static const cosym_plugin plugin = {COSYM_ABI_VERSION, sizeof(cosym_plugin), describe, run};
    return &plugin;
}
