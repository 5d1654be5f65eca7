#include "test/runtime/TestArtifact.h"
#include "test/runtime/TestFiles.h"

namespace hloc {
namespace {

using ModelTest = FolderTest;

float runSample(const Model &model) {
  std::vector<float> x(4, 1), y(4);
  int32_t shift = 0;
  EXPECT_THAT(orDie(Session::create(model))
                  .run({input(x), input(&shift, 1)}, {output(y)}),
              IsOk());
  return y[0];
}

TEST_F(ModelTest, DescribesItsSignature) {
  Model model = orDie(Model::load(getBuiltFile("sample2.so")));
  EXPECT_STREQ(model.name(), "sample");
  EXPECT_STREQ(hloc_model_entry_name(model.get(), 0), "main");
  EXPECT_STREQ(hloc_model_target_name(model.get(), 0), "cpu:x86-64");
  ASSERT_EQ(model.inputs().size(), 2u);
  hloc_tensor_info x = model.inputs()[0];
  EXPECT_STREQ(x.name, "x");
  EXPECT_EQ(x.element_type, HLOC_F32);
  EXPECT_THAT(std::vector(x.dims, x.dims + x.rank), testing::ElementsAre(2, 2));
  EXPECT_EQ(x.size, 16u);
  EXPECT_EQ(hloc_model_input(model.get(), 0, 2), nullptr);
  EXPECT_EQ(hloc_model_num_outputs(model.get(), 1), 0u);
}

TEST_F(ModelTest, FindsTensorsByNameAndByPosition) {
  Model model = orDie(Model::load(getBuiltFile("sample2.so")));
  EXPECT_EQ(hloc_model_find_input(model.get(), 0, "shift"), 1);
  EXPECT_EQ(hloc_model_find_input(model.get(), 0, "arg2"), 1);
  EXPECT_EQ(hloc_model_find_input(model.get(), 0, "arg1"), -1);
  EXPECT_EQ(hloc_model_find_output(model.get(), 0, "out0"), 0);
}

TEST_F(ModelTest, LoadsAReplacedFileBesideTheOldOne) {
  std::vector<Model> models;
  for (const char *name : {"sample2.so", "sample3.so", "sample2.so"})
    models.push_back(
        orDie(Model::load(write("m.so", readWhole(getBuiltFile(name))))));
  EXPECT_EQ(runSample(models[0]), 2);
  EXPECT_EQ(runSample(models[1]), 3);
  EXPECT_EQ(runSample(models[2]), 2);
}

TEST_F(ModelTest, RefusesWhatCannotBeLoaded) {
  EXPECT_THAT(Model::load(getPath("absent.so")).error(),
              Fails(HLOC_ERROR_UNREADABLE_FILE, "No such file"));
  EXPECT_THAT(Model::load(folder).error(),
              Fails(HLOC_ERROR_UNREADABLE_FILE, "directory"));
  EXPECT_THAT(Model::load(write("m.mlir", "module {}")).error(),
              Fails(HLOC_ERROR_BAD_ARTIFACT, "not an hloc artifact"));
  EXPECT_THAT(Model::load("/proc/self/exe").error(),
              Fails(HLOC_ERROR_BAD_ARTIFACT, "not an hloc artifact"));
  EXPECT_THAT(Model::load(getBuiltFile("libsample.a")).error(),
              Fails(HLOC_ERROR_BAD_ARTIFACT, "link this file"));
}

TEST_F(ModelTest, RefusesEveryTruncation) {
  std::string whole = readWhole(getBuiltFile("sample2.so"));
  ASSERT_GT(whole.size(), 1000u);
  for (size_t size = 4; size < whole.size(); size += 61)
    EXPECT_THAT(Model::load(write("cut.so", whole.substr(0, size))).error(),
                Fails(HLOC_ERROR_BAD_ARTIFACT, "truncated"));
}

TEST_F(ModelTest, RefusesANewerAbiNamingBothVersions) {
  TestArtifact artifact(HLOC_TARGET_CPU, nullptr);
  hloc_artifact *descriptor = artifact.finish();
  descriptor->abi_version = 77;
  EXPECT_THAT(Model::fromArtifact(descriptor).error(),
              testing::AllOf(
                  Fails(HLOC_ERROR_RUNTIME_TOO_OLD, "ABI version 77"),
                  Fails(HLOC_ERROR_RUNTIME_TOO_OLD,
                        "up to version " + std::to_string(HLOC_ABI_VERSION))));
  descriptor->magic = 0;
  EXPECT_THAT(Model::fromArtifact(descriptor).error(),
              Fails(HLOC_ERROR_BAD_ARTIFACT, "descriptor"));
}

TEST_F(ModelTest, ReadsRecordsAtTheSizeThatTheArtifactStates) {
  constexpr int64_t kDims[] = {3};
  struct {
    hloc_abi_tensor tensor;
    int64_t unknown;
  } wider[] = {{{"a", 0, HLOC_F32, 1, kDims, -1}, 0},
               {{"b", 1, HLOC_I8, 1, kDims, -1}, 0}};
  TestArtifact artifact(HLOC_TARGET_CPU, nullptr);
  hloc_artifact *descriptor = artifact.finish();
  descriptor->num_variables = 2;
  descriptor->variables = &wider[0].tensor;
  artifact.sizes.tensor = sizeof(wider[0]);
  Model model = orDie(Model::fromArtifact(descriptor));
  EXPECT_STREQ(hloc_model_variable(model.get(), 1)->name, "b");

  wider[1].unknown = 1;
  EXPECT_THAT(Model::fromArtifact(descriptor).error(),
              Fails(HLOC_ERROR_RUNTIME_TOO_OLD, "upgrade the runtime"));

  // What lies past a shorter record is not read.
  artifact.sizes.artifact = offsetof(hloc_artifact, num_variables);
  EXPECT_EQ(
      hloc_model_num_variables(orDie(Model::fromArtifact(descriptor)).get()),
      0u);
}

TEST_F(ModelTest, RefusesNullArguments) {
  hloc_model *model = nullptr;
  EXPECT_THAT(Status(hloc_model_load(nullptr, nullptr, &model)),
              Fails(HLOC_ERROR_INVALID_ARGUMENT, "'path'"));
  EXPECT_THAT(Status(hloc_model_load("m.so", nullptr, nullptr)),
              Fails(HLOC_ERROR_INVALID_ARGUMENT, "null"));
  EXPECT_THAT(
      Status(hloc_session_run(nullptr, nullptr, nullptr, 0, nullptr, 0)),
      Fails(HLOC_ERROR_INVALID_ARGUMENT, "'session'"));
}

} // namespace
} // namespace hloc
