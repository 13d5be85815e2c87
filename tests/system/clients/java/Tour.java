// Uses the generated client as a user would. Arguments: the URL, a key and pets.csv.
//
// To generate the client, rename `wait`, which clashes with Object.wait():
//
//   pipx install openapi-generator-cli
//   openapi-generator-cli generate -g java --library native -i openapi.json -o svmd-client \
//     --additional-properties disallowAdditionalPropertiesIfNotPresent=false,openApiNullable=false \
//     --additional-properties useJakartaEe=true,useSingleRequestParameter=true \
//     --parameter-name-mappings wait=waitSeconds
//
// Set every list of a form, even an empty one, and fetch CSV and HTML with HttpClient itself.

import java.io.File;
import java.util.List;
import java.util.Map;
import org.openapitools.client.ApiClient;
import org.openapitools.client.ApiException;
import org.openapitools.client.api.*;
import org.openapitools.client.model.*;

public class Tour {
    static final List<List<Double>> X =
        List.of(List.of(0.0, 0.0), List.of(1.0, 1.0), List.of(2.0, 2.0), List.of(3.0, 3.0));
    static final ApiClient client = new ApiClient();

    static Model finished(Job job) throws ApiException {
        while (List.of("queued", "running").contains(job.getStatus())) {
            job = new JobsApi(client).getJob(job.getId(), 5.0);
        }
        assert job.getStatus().equals("succeeded") : job;
        return job.getModel();
    }

    public static void main(String[] arguments) throws Exception {
        client.updateBaseUri(arguments[0]);
        client.setRequestInterceptor(request -> request.header("Authorization", "Bearer " + arguments[1]));
        var training = new TrainingApi(client);
        var prediction = new PredictionApi(client);

        // From JSON.
        var body = new TrainRequest().X(X).y(List.of(0, 0, 1, 1)).kernel(TrainRequest.KernelEnum.LINEAR).C(10.0);
        var line = finished(training.train(body, 0.0, null));
        var rows = List.of(List.of(0.0, 1.0), List.of(2.0, 1.5));
        var answer = prediction.predict(new PredictRequest().modelId(line.getId()).X(rows));
        assert answer.getPredictions().equals(List.of(0, 1));
        assert answer.getInsideMargin().equals(List.of(false, true));
        var diagnostics = new DiagnosticsApi(client).getDiagnostics(line.getId(), null, null, null, null);
        assert Math.abs(diagnostics.getMachines().get(0).getMargin() - Math.sqrt(0.5)) < 1e-3;

        // The two options that have more than one type.
        body = new TrainRequest().X(X).y(List.of(0, 0, 1, 1)).gamma(0.5).classWeight(Map.of("1", 3));
        assert finished(training.train(body, null, null)).getParameters().getClassWeight().get("1") == 3;

        // From a file. The generated code needs every list of a form, even if it is empty.
        var form = TrainingApi.APITrainFileRequest.newBuilder()
            ._file(new File(arguments[2])).target("kind").waitSeconds(0.0)
            .tune(true).folds(2L).cGrid(List.of(1.0, 10.0)).gammaGrid(List.of(0.5)).epsilonGrid(List.of())
            .features(List.of()).ignore(List.of()).categorical(List.of()).numeric(List.of()).text(List.of());
        var table = finished(training.trainFile(form.build()));
        assert table.getTuning().getCells().size() == 2;
        var request = new PredictRequest().modelId(table.getId()).addRecordsItem(Map.of("weight", 26, "coat", "long"));
        assert prediction.predict(request).getPredictions().equals(List.of("dog"));

        try {
            prediction.predict(new PredictRequest().modelId(line.getId()).addXItem(List.of(1.0, 2.0, 3.0)));
            throw new AssertionError("three features were accepted");
        } catch (ApiException refusal) {
            var problem = client.getObjectMapper().readValue(refusal.getResponseBody(), Problem.class);
            assert refusal.getCode() == 422 && problem.getCode().equals("wrong_feature_count");
        }
        System.out.println("The tour is complete.");
    }
}
