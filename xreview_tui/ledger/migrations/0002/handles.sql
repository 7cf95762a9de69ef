-- A review whose id was generated gets a handle. One that was named has its name as its handle.

UPDATE reviews SET body = json_set(body, '$.alias', 'review-' || uid)
WHERE json_valid(body) AND json_extract(body, '$.request.review_id') IS NULL
    AND NOT EXISTS (
        SELECT 1 FROM reviews named
        WHERE named.project_id = reviews.project_id AND named.review_id = 'review-' || reviews.uid
    );

CREATE INDEX reviews_by_alias ON reviews (
    project_id, iif(json_valid(body), json_extract(body, '$.alias'), NULL)
);
