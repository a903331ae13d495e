/* The interface between cosym and a native plugin. docs/plugins.md describes the JSON of every
 * method.
 *
 * A plugin is a shared library that exports cosym_entry. It is never unloaded. The interface grows
 * by new methods, and by fields at the end of a struct, whose `size` tells which are there. All
 * text is UTF-8 and ends in a zero byte.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0 */
#ifndef COSYM_H
#define COSYM_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define COSYM_ABI_VERSION 1

/* How a request ended. */
#define COSYM_OK 0
#define COSYM_FAILED 1      /* as returned by `fail` */
#define COSYM_UNSUPPORTED 2 /* the plugin does not know the method */
#define COSYM_REFUSED 3     /* what was written is a backend's refusal, as JSON */

/* One call of one method. It, and all that it points to, lives until `run` returns. */
typedef struct cosym_request {
    size_t size;
    const char *kind;      /* "generator", "library", "backend", "simulator", "format", "solver",
                              "metric_set" or "function_set" */
    const char *name;      /* which of the plugin's parts of that kind is meant */
    const char *method;    /* such as "generate" */
    const char *options;   /* JSON: the declared parameters, checked, with defaults filled in */
    const char *arguments; /* JSON: the method's own arguments */
    const uint8_t *data;   /* for "read", the contents of the file */
    size_t data_size;
    uint64_t seed;         /* the same request must always get the same answer */
    size_t threads;        /* how many the user allows */
    void *reply;           /* the host's own */
} cosym_request;

/* Receives the answer to `call`, which lives only until this returns. */
typedef void (*cosym_answer)(void *reply, const void *bytes, size_t size);

/* What the host does for a plugin. It lives as long as the process. Only one thread at a time may
 * use the functions on one request. They copy what they are given, unless they say otherwise. */
typedef struct cosym_host {
    size_t size;

    /* An option as a number (a bool is 0 or 1), or NaN if there is no such option. */
    double (*number)(const cosym_request *request, const char *option);
    /* An option as text that lives as long as the request, or NULL if there is no such option. */
    const char *(*text)(const cosym_request *request, const char *option);
    /* The next number from 0 up to 1 in the stream of the request's seed. */
    double (*random)(const cosym_request *request);

    /* Appends to the answer: the JSON of the method's result or, for "write", the file. */
    void (*write)(const cosym_request *request, const void *bytes, size_t size);
    /* Gives the reason for a failure, and returns COSYM_FAILED. */
    int32_t (*fail)(const cosym_request *request, const char *message);
    /* Tells the user something that is no error. Any thread may call it. */
    void (*note)(const char *message);

    /* The answer to "generate": nodes 0..count, and edges as pairs of source and target. With a
     * `capacity` of 0 an array is copied. Otherwise it must come from `allocate`, with room for
     * `capacity` items and the alignment of its element type, and the host takes it over. */
    void (*set_nodes)(const cosym_request *request, size_t count);
    void (*add_edges)(const cosym_request *request, const uint32_t *ends, size_t count,
                      size_t capacity);
    void (*set_node_numbers)(const cosym_request *request, const char *attribute,
                             const double *values, size_t count, size_t capacity);

    /* For "read": a component library as JSON that lives as long as the request. If it returns
     * NULL it has given the reason, and the plugin need only return COSYM_FAILED. */
    const char *(*library)(const cosym_request *request, const char *name);

    /* The host's allocator, for any thread. Sizes are above 0, and alignments powers of two. */
    void *(*allocate)(size_t size, size_t alignment);
    void *(*allocate_zeroed)(size_t size, size_t alignment);
    void *(*reallocate)(void *memory, size_t size, size_t alignment, size_t new_size);
    void (*release)(void *memory, size_t size, size_t alignment);

    /* Asks another plugin, or with the kind "host" the job. cosym 0.1.0 lacks this field, so look at
     * `size` first. `question` is a request of the plugin's own, in which `options` and `arguments`
     * may be NULL. `answer` is called once, with its `reply` and the result, or with the reason for a
     * failure. Returns how it ended. Any thread may call this while `request` lives. */
    int32_t (*call)(const cosym_request *request, const cosym_request *question, cosym_answer answer);
} cosym_host;

typedef struct cosym_plugin {
    uint32_t abi_version; /* COSYM_ABI_VERSION */
    uint32_t size;        /* sizeof(cosym_plugin) */
    /* Called once, before any request. Returns a JSON array, which must stay valid, with an object
     * for each part that the plugin provides. */
    const char *(*describe)(const cosym_host *host);
    /* Answers a request. Several threads call it at once, and no exception may leave it. */
    int32_t (*run)(const cosym_host *host, const cosym_request *request);
} cosym_plugin;

#if defined(_WIN32)
__declspec(dllexport)
#elif defined(__GNUC__)
__attribute__((visibility("default")))
#endif
const cosym_plugin *cosym_entry(void);

#ifdef __cplusplus
}
#endif

#endif
