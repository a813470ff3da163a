//===- classify.c - Classifies a JPEG or a PNG ----------------------------===//
//
// classify PLAN IMAGE [LABELS]
//
// The plan takes one float32 image of 1x3xHxW, normalised as for ImageNet, and
// gives a score for each class. LABELS has a line for each class.
//
//===----------------------------------------------------------------------===//

#include <convc/Runtime/convc.h>

#include <stb_image.h>
#include <stb_image_resize.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CHANNELS = 3, SHOWN = 5 };

static void require(int condition, const char *subject, const char *problem) {
  if (condition)
    return;
  fprintf(stderr, "error: %s: %s\n", subject, problem);
  exit(1);
}

static void check(convc_status status) {
  if (status == CONVC_OK)
    return;
  fprintf(stderr, "error: %s\n", convc_last_error());
  exit(1);
}

static void *allocate(size_t bytes) {
  void *memory = malloc(bytes);
  require(memory != NULL, "malloc", "out of memory");
  return memory;
}

/// Returns the middle of the image, at the size of `port`, as normalised
/// planes.
static float *readImage(const char *path, const convc_port *port) {
  static const float mean[CHANNELS] = {0.485F, 0.456F, 0.406F};
  static const float deviation[CHANNELS] = {0.229F, 0.224F, 0.225F};
  int height = (int)port->shape[2], width = (int)port->shape[3];
  size_t area = (size_t)height * width;

  int fileWidth = 0, fileHeight = 0;
  stbi_uc *file = stbi_load(path, &fileWidth, &fileHeight, NULL, CHANNELS);
  require(file != NULL, path, stbi_failure_reason());

  // The margins to cut off, as fractions of the image, to keep its proportions.
  float excess = (float)fileWidth / fileHeight * height / width;
  float left = excess > 1 ? (1 - 1 / excess) / 2 : 0;
  float top = excess > 1 ? 0 : (1 - excess) / 2;
  stbi_uc *pixels = allocate(area * CHANNELS);
  require(stbir_resize_region(file, fileWidth, fileHeight, 0, pixels, width,
                              height, 0, STBIR_TYPE_UINT8, CHANNELS,
                              STBIR_ALPHA_CHANNEL_NONE, 0, STBIR_EDGE_CLAMP,
                              STBIR_EDGE_CLAMP, STBIR_FILTER_CATMULLROM,
                              STBIR_FILTER_CATMULLROM, STBIR_COLORSPACE_LINEAR,
                              NULL, left, top, 1 - left, 1 - top),
          path, "cannot resize it");
  stbi_image_free(file);

  float *planes = allocate(port->bytes);
  for (size_t c = 0; c < CHANNELS; ++c)
    for (size_t i = 0; i < area; ++i)
      planes[c * area + i] =
          (pixels[i * CHANNELS + c] / 255.0F - mean[c]) / deviation[c];
  free(pixels);
  return planes;
}

/// Prints line `index` of the file at `path`.
static void printLabel(const char *path, size_t index) {
  FILE *file = fopen(path, "r");
  require(file != NULL, path, "cannot open it");
  char *line = NULL;
  size_t capacity = 0;
  for (size_t i = 0; i <= index; ++i)
    require(getline(&line, &capacity, file) > 0, path,
            "it has fewer lines than the model has classes");
  printf("  %.*s", (int)strcspn(line, "\r\n"), line);
  free(line);
  fclose(file);
}

static int compareDescending(const void *left, const void *right) {
  float a = **(const float *const *)left, b = **(const float *const *)right;
  return (a < b) - (a > b);
}

static void printBest(const float *scores, size_t count, const char *labels) {
  const float **ranked = (const float **)allocate(count * sizeof(float *));
  for (size_t i = 0; i < count; ++i)
    ranked[i] = &scores[i];
  qsort((void *)ranked, count, sizeof(float *), compareDescending);
  for (size_t i = 0; i < count && i < SHOWN; ++i) {
    size_t index = ranked[i] - scores;
    printf("%8.3f  %4zu", scores[index], index);
    if (labels)
      printLabel(labels, index);
    putchar('\n');
  }
  free((void *)ranked);
}

int main(int argc, char **argv) {
  if (argc != 3 && argc != 4) {
    fputs("usage: classify PLAN IMAGE [LABELS]\n", stderr);
    return 2;
  }

  convc_plan *plan = NULL;
  check(convc_plan_load_file(argv[1], &plan));
  const convc_port *input = convc_plan_input(plan, 0);
  const convc_port *output = convc_plan_output(plan, 0);
  require(convc_plan_input_count(plan) == 1 && input->dtype == CONVC_FLOAT32 &&
              input->rank == 4 && input->shape[0] == 1 &&
              input->shape[1] == CHANNELS && output->dtype == CONVC_FLOAT32,
          argv[1], "expected one float32 input of 1x3xHxW, and float32 scores");
  float *image = readImage(argv[2], input);
  float *scores = allocate(output->bytes);

  // An application makes a session once, and runs it for every image.
  convc_device *device = NULL;
  convc_session *session = NULL;
  check(convc_device_open_for(plan, NULL, &device));
  check(convc_session_create(plan, device, &session));

  check(convc_session_write_input(session, 0, image, input->bytes));
  check(convc_session_run(session));
  check(convc_session_read_output(session, 0, scores, output->bytes));
  printBest(scores, output->bytes / sizeof(float), argc == 4 ? argv[3] : NULL);

  free(scores);
  free(image);
  convc_session_free(session);
  convc_device_free(device);
  convc_plan_free(plan);
  return 0;
}
