/* A host that embeds its JavaScript as source text. `other` runs scripts that training never saw. */
#include "duktape.h"
#include "field.h"

static const char *const usual[] = {
    "function sieve(limit) {\n"
    "  var crossed = [], found = 0, i, j;\n"
    "  for (i = 0; i < limit; i++) crossed[i] = false;\n"
    "  for (i = 2; i < limit; i++) {\n"
    "    if (crossed[i]) continue;\n"
    "    found++;\n"
    "    for (j = i * i; j < limit; j += i) crossed[j] = true;\n"
    "  }\n"
    "  return found;\n"
    "}\n"
    "sieve(20000 + random(100));\n",

    "function escapes(x0, y0) {\n"
    "  var x = 0, y = 0, steps = 0;\n"
    "  while (steps < 50 && x * x + y * y < 4) {\n"
    "    var next = x * x - y * y + x0;\n"
    "    y = 2 * x * y + y0;\n"
    "    x = next;\n"
    "    steps++;\n"
    "  }\n"
    "  return steps;\n"
    "}\n"
    "function picture(count) {\n"
    "  var total = 0;\n"
    "  while (count--) total += escapes(random(300) / 100 - 2, random(200) / 100 - 1);\n"
    "  return total;\n"
    "}\n"
    "picture(2500);\n",

    "function adler(count, seed) {\n"
    "  var a = 1, b = 0;\n"
    "  for (var i = 0; i < count; i++) {\n"
    "    seed = (seed << 5 ^ seed >>> 3 ^ i) & 0xffffff;\n"
    "    a += seed & 255;\n"
    "    if (a >= 65521) a -= 65521;\n"
    "    b += a;\n"
    "    if (b >= 65521) b -= 65521;\n"
    "  }\n"
    "  return b * 65536 + a;\n"
    "}\n"
    "adler(30000, random(1000));\n"};

static const char *const unseen[] = {
    "function longest(limit) {\n"
    "  var most = 0;\n"
    "  for (var start = 1; start < limit; start++) {\n"
    "    var length = 0;\n"
    "    for (var n = start; n !== 1; length++) n = n & 1 ? 3 * n + 1 : n / 2;\n"
    "    if (length > most) most = length;\n"
    "  }\n"
    "  return most;\n"
    "}\n"
    "longest(1200);\n",

    "function distance(a, b) {\n"
    "  var row = [], i, j;\n"
    "  for (j = 0; j <= b.length; j++) row.push(j);\n"
    "  for (i = 1; i <= a.length; i++) {\n"
    "    var corner = row[0]++;\n"
    "    for (j = 1; j <= b.length; j++) {\n"
    "      var best = corner + (a[i - 1] === b[j - 1] ? 0 : 1);\n"
    "      corner = row[j];\n"
    "      if (corner < best) best = corner + 1;\n"
    "      row[j] = row[j - 1] < best ? row[j - 1] + 1 : best;\n"
    "    }\n"
    "  }\n"
    "  return row[b.length];\n"
    "}\n"
    "function word(length) { var it = []; while (length--) it.push(random(4)); return it; }\n"
    "distance(word(130), word(130));\n"};

static duk_ret_t random_below(duk_context *context) {
    duk_push_uint(context, next_random() % duk_require_uint(context, 0));
    return 1;
}

static void run_all(duk_context *context, const char *const *scripts, size_t count) {
    for (size_t i = 0; i < count; i++) {
        CHECK(!duk_peval_string(context, scripts[i]) && duk_is_number(context, -1));
        mix(duk_to_uint32(context, -1));
        duk_pop(context);
    }
}

int main(int argc, char **argv) {
    enum run run = start(argc, argv);
    duk_context *context = duk_create_heap_default();
    CHECK(context);
    duk_push_c_function(context, random_below, 1);
    duk_put_global_string(context, "random");
    if (run == OTHER) run_all(context, unseen, sizeof unseen / sizeof *unseen);
    else run_all(context, usual, sizeof usual / sizeof *usual);
    duk_destroy_heap(context);
    return finish();
}
